-- A single row: how a result's sequences fared.
SELECT
    count(DISTINCT m.pathway_key) FILTER (WHERE s.in_top_k) AS in_top_k,
    count(DISTINCT m.pathway_key) FILTER (WHERE s.correct) AS correct,
    count(*) FILTER (WHERE s.truncated) AS truncated,
    count(*) AS n_sequences
FROM member_facts AS m
INNER JOIN sequence_facts AS s ON m.sequence_key = s.sequence_key
WHERE m.result_id = $result;
