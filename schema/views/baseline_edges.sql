-- One edge of G′ as one baseline weighs it.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column baseline: count (pathways that hold the pair), pmi (that count over what independent tokens would
--     give), uniform (equal attention within each sequence) or untrained (the same architecture, seeded).
-- column source: The token that attends.
-- column target: The token attended to.
-- column weight: The baseline's weight. For pmi, the ratio before its logarithm is taken.
-- column n_pathways: Distinct pathways that hold the pair.
SELECT
    r.name AS audit,
    f.scoring AS baseline,
    f.source,
    f.target,
    f.weight,
    g.n_pathways
FROM scoring_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
INNER JOIN subgraph_edges AS g ON r.name = g.audit AND f.source = g.source AND f.target = g.target
WHERE f.role = 'baseline'
