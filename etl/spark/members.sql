-- One correct sequence of the result $sequences, under its key in one shared part that holds it.
SELECT
    m.result_id,
    m.pathway_key,
    min(c.copy_key) AS sequence_key,
    arg_min(c.part, c.copy_key) AS part
FROM member_facts AS m
INNER JOIN copies AS c ON m.sequence_key = c.sequence_key
WHERE m.result_id = $sequences
GROUP BY m.result_id, m.pathway_key, m.sequence_key;
