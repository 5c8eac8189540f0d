-- One subgroup of those `placed`, at one filter of the results $cohort and $sequences.
WITH tallies AS (
    SELECT
        p.attribute,
        p.known,
        CASE
            WHEN i.audited THEN $cohort_step + 2
            WHEN i.in_top_k AND $two_filters THEN $cohort_step + 1
            ELSE if(i.pathway_id IS NULL, p.passed, $cohort_step)
        END AS reached,
        count(*) AS n
    FROM placed AS p
    LEFT JOIN inferred AS i ON p.pathway_id = i.pathway_id
    WHERE p.attribute IS NOT NULL
    GROUP BY p.attribute, p.known, reached
)

SELECT
    t.attribute,
    coalesce(t.known, 'unknown') AS subgroup,
    f.step,
    f.filter,
    f.step = $cohort_step AS in_cohort,
    if(
        sum(if(t.reached >= f.step, t.n, 0)) >= $min_pathways, sum(if(t.reached >= f.step, t.n, 0)), NULL
    ) AS n_pathways
FROM tallies AS t
INNER JOIN attrition_facts AS f ON f.result_id IN ($cohort, $sequences)
GROUP BY t.attribute, t.known, f.step, f.filter
HAVING sum(t.n) >= $min_pathways
QUALIFY count(t.known) OVER (PARTITION BY t.attribute) > 0
ORDER BY ALL;
