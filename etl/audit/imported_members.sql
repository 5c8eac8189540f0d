-- One sequence of an import, and the number of its pathway.
SELECT
    sequence_key,
    dense_rank() OVER (ORDER BY pathway_id) - 1 AS pathway_key
FROM sequence_facts
WHERE sequence_key >= $first_key
ORDER BY sequence_key;
