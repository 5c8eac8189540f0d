-- One edge of G′ as one lens weighs it. Filled for audits that have experts, lenses or aggregates.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column lens: attention (the audit's own), layer 0, layer 0 head 3, rollout, attention x gradient layer 0,
--     mean or quantile 0.9.
-- column source: The token that attends.
-- column target: The token attended to.
-- column weight: The median of the lens over all occurrences of the pair, or the mean or quantile that it
--     names.
-- column lift: The median of weight over the mean weight in its sequence. Uniform attention gives 1.
-- column n_pathways: Distinct pathways that hold the pair.
SELECT
    r.name AS audit,
    f.scoring AS lens,
    f.source,
    f.target,
    f.weight,
    f.lift,
    g.n_pathways
FROM scoring_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
INNER JOIN subgraph_edges AS g ON r.name = g.audit AND f.source = g.source AND f.target = g.target
WHERE f.role <> 'baseline'
