-- One triplet of the result $sequences, with the pathway that it came from.
-- `counted` marks one row for each pair of a pathway. The stored marks go by sequence, so it is NULL
-- as soon as any pathway has two sequences.
SELECT
    m.pathway_key,
    t.sequence_key,
    t.source_id,
    t.target_id,
    t.weight,
    CASE
        WHEN (
            SELECT count(*) = count(DISTINCT a.pathway_key) FROM member_facts AS a
            WHERE a.result_id = $sequences
        ) THEN t.counted
    END AS counted
FROM triplet_facts AS t
INNER JOIN member_facts AS m ON t.sequence_key = m.sequence_key
WHERE m.result_id = $sequences;
