-- The answers of one run and seed in one subset of one pathway. `label` is empty unless the subset is a type.
WITH answers AS (
    SELECT * FROM ablated_answer_facts
    WHERE result_id = $result
),

gold AS (
    SELECT * FROM answers
    WHERE variant = 'gold'
),

judged AS (
    SELECT
        r.run,
        r.n_train,
        a.replicate,
        a.document_key,
        a.label,
        a.start_char,
        a.seen_at,
        FALSE AS is_gold,
        g.label IS NOT NULL AS is_right
    FROM answers AS a
    INNER JOIN variant_runs AS r
        ON
            a.variant = r.variant
            AND a.module IS NOT DISTINCT FROM r.module
            AND a.n_train IS NOT DISTINCT FROM r.n_train
    LEFT JOIN gold AS g
        ON
            a.document_key = g.document_key AND a.label = g.label
            AND a.start_char IS NOT DISTINCT FROM g.start_char AND a.end_char IS NOT DISTINCT FROM g.end_char
    UNION ALL
    SELECT
        r.run,
        r.n_train,
        s.replicate,
        g.document_key,
        g.label,
        g.start_char,
        g.seen_at,
        TRUE AS is_gold,
        FALSE AS is_right
    FROM gold AS g
    CROSS JOIN variant_runs AS r
    CROSS JOIN range($n_seeds) AS s (replicate)
),

placed AS (
    SELECT
        *,
        unnest([
            'type',
            if(len($positive) = 0 OR list_contains($positive, label), 'all', NULL),
            CASE
                WHEN seen_at < coalesce(n_train, seen_at + 1) THEN 'seen'
                WHEN start_char IS NOT NULL THEN 'unseen'
            END
        ]) AS subset
    FROM judged
)

SELECT
    b.split,
    b.bunch,
    b.pathway_id,
    p.run,
    p.replicate,
    p.subset,
    if(p.subset = 'type', p.label, '') AS label,
    count(*) FILTER (WHERE p.is_right) AS tp,
    count(*) FILTER (WHERE NOT p.is_gold) AS predicted,
    count(*) FILTER (WHERE p.is_gold) AS gold
FROM placed AS p
INNER JOIN variant_bunches AS b ON p.document_key = b.document_key
WHERE p.subset IS NOT NULL
GROUP BY ALL;
