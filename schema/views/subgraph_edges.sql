-- One edge of G′: a non-zero entry of G among the important tokens and their neighbours.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column source: The token that attends.
-- column target: The token attended to.
-- column weight: Exact median attention over all occurrences of the pair.
-- column n_pathways: Distinct pathways that hold the pair.
SELECT
    r.name AS audit,
    f.source,
    f.target,
    f.weight,
    f.n_pathways
FROM subgraph_edge_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
