-- One point of the E curve, with its interval and what chance would give. Bands hold point by point, not for
-- the whole curve at once. They are NULL where fewer than 10 edges count or the verdict is too little
-- data.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column threshold: Only edges that weigh strictly more are kept.
-- column n_edges: Edges kept.
-- column e: E, as in evaluation.
-- column e_low: Lower end of the 95% interval of e, over pairs.
-- column e_high: Its upper end.
-- column chance_mean: Mean E over the rewirings of the expert's graph.
-- column chance_low: The lower of the two nulls' 2.5th percentiles of E.
-- column chance_high: The higher of their 97.5th percentiles.
-- column n_asked: Those of n_edges that the expert was asked about, which alone count.
-- column share_asked: n_asked as a share of n_edges.
WITH bands AS (
    SELECT
        v.name,
        x.*
    FROM band_facts AS x
    INNER JOIN results AS v ON x.result_id = v.result_id
)

SELECT
    r.name AS audit,
    f.expert,
    f.threshold,
    f.n_edges,
    f.e,
    b.e_low,
    b.e_high,
    b.chance_mean,
    b.chance_low,
    b.chance_high,
    f.n_asked,
    f.n_asked / nullif(f.n_edges, 0) AS share_asked
FROM evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
LEFT JOIN bands AS b ON r.name = b.name AND f.expert = b.expert AND f.threshold = b.threshold
