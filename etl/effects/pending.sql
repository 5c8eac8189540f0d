-- One sequence of a pathway that the cohort $other has too, and the result $result still lacks.
SELECT
    c.sequence_id,
    c.pathway_id,
    c.content
FROM cohort_facts AS c
SEMI JOIN cohort_facts AS o ON o.result_id = $other AND c.pathway_id = o.pathway_id
ANTI JOIN effect_pathway_facts AS p ON p.result_id = $result AND c.pathway_id = p.pathway_id AND NOT p.leaving
WHERE c.result_id = $cohort
ORDER BY c.pathway_id, c.sequence_id;
