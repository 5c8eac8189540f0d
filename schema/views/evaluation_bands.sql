-- One point of the E curve, with its interval and what chance would give. Bands hold point by point, not for
-- the whole curve at once. They are NULL where fewer than 10 edges are kept or the verdict is too little
-- data.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column threshold: Only edges that weigh strictly more are kept.
-- column n_edges: Edges kept.
-- column e: E, as in evaluation.
-- column e_low: Lower end of the 95% interval of e, from resampling pathways.
-- column e_high: Its upper end.
-- column chance_mean: Mean E over the rewirings of the expert's graph.
-- column chance_low: The lower of the two nulls' 2.5th percentiles of E.
-- column chance_high: The higher of their 97.5th percentiles.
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
    b.chance_high
FROM evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
LEFT JOIN bands AS b ON r.name = b.name AND f.expert = b.expert AND f.threshold = b.threshold
