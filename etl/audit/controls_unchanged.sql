-- One answer from the results $earlier that is still asked for.
SELECT
    a.content,
    a.label,
    any_value(a.probability) AS probability,
    any_value(a.alarm) AS alarm
FROM contrast_answer_facts AS a
SEMI JOIN contrast_facts AS c ON c.result_id = $result_id AND a.content = c.content AND a.label = c.label
WHERE list_contains(cast($earlier AS INTEGER[]), a.result_id)
GROUP BY a.content, a.label;
