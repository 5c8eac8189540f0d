-- One history's part in a score, from an earlier result with the same weights, if it is still scored.
SELECT
    h.content,
    h.metric,
    any_value(h.total) AS total
FROM history_score_facts AS h
INNER JOIN result_facts AS r ON h.result_id = r.result_id
SEMI JOIN scored_facts AS s ON s.result_id = $result_id AND h.content = s.content
WHERE json_extract_string(r.inputs, '$.weights') = $weights
GROUP BY h.content, h.metric;
