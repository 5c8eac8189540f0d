-- One token gradient of the result $sequences, with the pathway that it came from.
SELECT
    m.pathway_key,
    g.token_id,
    g.gradient
FROM gradient_facts AS g
INNER JOIN member_facts AS m ON g.sequence_key = m.sequence_key
WHERE m.result_id = $sequences;
