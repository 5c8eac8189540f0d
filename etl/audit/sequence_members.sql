-- One stored sequence that answers to the cohort, and the number of its pathway.
SELECT
    s.sequence_key,
    dense_rank() OVER (ORDER BY s.pathway_id) - 1 AS pathway_key
FROM cohort_facts AS c
INNER JOIN sequence_facts AS s
    ON c.sequence_id = s.sequence_id AND c.pathway_id = s.pathway_id AND c.content = s.content
WHERE c.result_id = $cohort AND s.audit = $audit AND s.capture = $capture
ORDER BY s.sequence_key;
