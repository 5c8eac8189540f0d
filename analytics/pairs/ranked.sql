-- One ordered pair that passes the pathway filter, with an exact quantile of more weights than memory holds.
-- A sort spills to disk where median() cannot. The one or two weights around the quantile's place share it.
WITH totals AS (
    SELECT
        source_id,
        target_id,
        cast($quantile AS DOUBLE) * (count(*) - 1) AS wanted,
        count(DISTINCT pathway_key) AS n_pathways
    FROM triplets
    GROUP BY source_id, target_id
),

ranked AS (
    SELECT
        source_id,
        target_id,
        weight,
        row_number() OVER (PARTITION BY source_id, target_id ORDER BY weight) - 1 AS place
    FROM triplets
)

SELECT
    t.source_id,
    t.target_id,
    sum(cast(r.weight AS DOUBLE) * (1 - abs(r.place - t.wanted))) AS weight,
    t.n_pathways
FROM ranked AS r
INNER JOIN totals AS t ON r.source_id = t.source_id AND r.target_id = t.target_id
WHERE abs(r.place - t.wanted) < 1 AND t.n_pathways >= $min_pathways
GROUP BY t.source_id, t.target_id, t.n_pathways;
