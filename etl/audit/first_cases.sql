-- One of the cohort's first $size sequences.
SELECT
    sequence_id,
    pathway_id,
    content,
    cut,
    row_number() OVER (ORDER BY sequence_id) - 1 AS ordinal
FROM cohort_facts
WHERE result_id = $cohort
QUALIFY ordinal < $size;
