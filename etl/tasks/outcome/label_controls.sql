-- One case of the `cohort`, or one false label of its split. All held-out labels have been predicted already,
-- so only those of another split are sampled.
SELECT
    c.* EXCLUDE (label, length),
    '' AS label,
    c.label AS is_case,
    FALSE AS fitting
FROM candidates AS c
WHERE c.passed = 1 OR c.sequence_id IN (SELECT k.sequence_id FROM cohort AS k)
QUALIFY
    $split = 'test' OR row_number() OVER (PARTITION BY c.label ORDER BY c.draw)
    <= least(count_if(c.label) OVER (), $most_cases) * if(c.label, 1, $per_case);
