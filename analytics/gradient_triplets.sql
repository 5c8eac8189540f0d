-- One token gradient of the result $sequences, as the weight of the token's pair with itself.
-- In this shape, the query that gives G also gives each token's median gradient and count of pathways.
SELECT
    m.pathway_key,
    g.token_id AS source_id,
    g.token_id AS target_id,
    g.gradient AS weight
FROM gradient_facts AS g
INNER JOIN member_facts AS m ON g.sequence_key = m.sequence_key
WHERE m.result_id = $sequences;
