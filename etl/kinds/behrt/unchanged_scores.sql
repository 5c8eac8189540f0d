-- One history's part in a score, from one of the results $earlier, if it is still scored.
SELECT
    h.content,
    h.metric,
    any_value(h.total) AS total
FROM history_score_facts AS h
SEMI JOIN scored_facts AS s ON s.result_id = $result_id AND h.content = s.content
WHERE list_contains(cast($earlier AS INTEGER[]), h.result_id)
GROUP BY h.content, h.metric;
