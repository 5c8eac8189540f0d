-- One sequence of the cohort that has not been inferred as it now stands, with these weights and settings.
SELECT
    c.sequence_id,
    c.pathway_id,
    c.content,
    c.cut,
    row_number() OVER (ORDER BY c.sequence_id) - 1 AS ordinal
FROM cohort_facts AS c
ANTI JOIN sequence_facts AS s
    ON
        s.audit = $audit AND s.capture = $capture
        AND c.sequence_id = s.sequence_id AND c.pathway_id = s.pathway_id AND c.content = s.content
WHERE c.result_id = $cohort;
