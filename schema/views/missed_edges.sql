-- One link of an expert that attention does not favour, though both tokens pass the pathway filter. It never
-- tells a rare pair from one that does not occur.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column source: One end.
-- column target: The other end.
-- column expert_weight: The expert's weight.
-- column reason: weak (in G′, with a lift of at most 1 both ways), outside the subgraph, or not in G
--     (together in fewer than min_pathways pathways, or in none).
-- column weight: The larger of its two weights in G.
-- column lift: The larger of its two lifts, if it is in G′.
-- column n_pathways: Distinct pathways that hold the pair, if it is in G.
WITH pairs AS (
    SELECT
        audit,
        least(source, target) AS lesser,
        greatest(source, target) AS greater,
        max(weight) AS weight,
        max(n_pathways) AS n_pathways
    FROM global_attention
    GROUP BY ALL
),

lifts AS (
    SELECT
        audit,
        least(source, target) AS lesser,
        greatest(source, target) AS greater,
        max(lift) AS lift
    FROM lens_edges
    WHERE lens = 'attention'
    GROUP BY ALL
)

SELECT
    f.audit,
    f.expert,
    f.source,
    f.target,
    f.weight AS expert_weight,
    CASE
        WHEN g.weight IS NULL THEN 'not in G'
        WHEN l.lift IS NULL THEN 'outside the subgraph'
        ELSE 'weak'
    END AS reason,
    g.weight,
    l.lift,
    g.n_pathways
FROM expert_edges AS f
INNER JOIN token_importance AS a ON f.audit = a.audit AND f.source = a.token
INNER JOIN token_importance AS b ON f.audit = b.audit AND f.target = b.token
LEFT JOIN pairs AS g ON f.audit = g.audit AND f.source = g.lesser AND f.target = g.greater
LEFT JOIN lifts AS l ON f.audit = l.audit AND f.source = l.lesser AND f.target = l.greater
WHERE coalesce(l.lift, 0) <= 1
