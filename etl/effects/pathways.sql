-- One pathway of the cohort, unless the cohort $other lacks it. `content` and `stamp` change when anything
-- does that its rows depend on. Someone without a value for one of the dataset's groups is `unknown` in it.
WITH members AS (
    SELECT
        pathway_id,
        md5(string_agg(content, ',' ORDER BY content)) AS content,
        string_agg(sequence_id, ',' ORDER BY sequence_id) AS sequences
    FROM cohort_facts
    WHERE
        result_id = $cohort AND pathway_id IN (
            SELECT o.pathway_id FROM cohort_facts AS o
            WHERE o.result_id = $other
        )
    GROUP BY pathway_id
),

attributes AS (
    SELECT DISTINCT attribute
    FROM group_facts
    WHERE result_id = $dataset
)

SELECT
    m.pathway_id,
    m.content,
    list([a.attribute, coalesce(g.subgroup, 'unknown')] ORDER BY a.attribute)
    FILTER (WHERE a.attribute IS NOT NULL) AS subgroups,
    md5(concat(m.sequences, cast(subgroups AS VARCHAR))) AS stamp
FROM members AS m
LEFT JOIN attributes AS a ON TRUE
LEFT JOIN group_facts AS g
    ON g.result_id = $dataset AND m.pathway_id = g.patient_id AND a.attribute = g.attribute
GROUP BY m.pathway_id, m.content, m.sequences;
