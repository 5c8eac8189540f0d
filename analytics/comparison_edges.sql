-- One ordered pair in `edges_a` or `edges_b`, and whether it is in the G′ of $subgraph_a and of $subgraph_b.
SELECT
    coalesce(a.source, b.source) AS source,
    coalesce(a.target, b.target) AS target,
    a.weight AS weight_a,
    b.weight AS weight_b,
    a.n_pathways AS n_pathways_a,
    b.n_pathways AS n_pathways_b,
    sa.source IS NOT NULL AS in_subgraph_a,
    sb.source IS NOT NULL AS in_subgraph_b
FROM edges_a AS a
FULL JOIN edges_b AS b ON a.source = b.source AND a.target = b.target
LEFT JOIN subgraph_edge_facts AS sa
    ON sa.result_id = $subgraph_a AND a.source = sa.source AND a.target = sa.target
LEFT JOIN subgraph_edge_facts AS sb
    ON sb.result_id = $subgraph_b AND b.source = sb.source AND b.target = sb.target
ORDER BY ALL;
