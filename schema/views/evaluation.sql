-- G′ scored against one expert at one threshold: a point of the E curve. Its bands hold point by point, and
-- are NULL where fewer than 10 edges count or the verdict is too little data.
-- rows: aggregate
-- key: audit expert threshold
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column threshold: Only edges that weigh strictly more are kept.
-- column n_edges: Edges kept.
-- column w_in: Share of the weight that counts which is on confirmed edges.
-- column w_out: Share on the rest.
-- column e: w_in minus w_out, from -1 to 1. NULL when n_asked is 0.
-- column n_asked: Those of n_edges that the expert was asked about, which alone count.
-- column share_asked: n_asked as a share of n_edges.
-- column e_weighted: E where a link confirms only its share of an edge: the expert's weight, divided by that
--     expert's largest if any exceeds 1.
-- column e_low: Lower end of the 95% interval of e, over pairs.
-- column e_high: Its upper end.
-- column chance_mean: Mean E over the rewirings of the expert's graph.
-- column chance_low: The lower of the two nulls' 2.5th percentiles of E.
-- column chance_high: The higher of their 97.5th percentiles.
SELECT
    r.name AS audit,
    f.*,
    f.n_asked / nullif(f.n_edges, 0) AS share_asked,
    b.* EXCLUDE (result_id, expert, threshold)
FROM evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
LEFT JOIN (band_facts AS b INNER JOIN results AS v ON b.result_id = v.result_id)
    ON r.name = v.name AND f.expert = b.expert AND f.threshold = b.threshold
WHERE f.scoring = 'attention' AND NOT f.consensus
