-- One ordered pair in the G of either of two audits, given as the results $graph_a and $graph_b.
WITH edges AS (
    SELECT
        g.source,
        g.target,
        g.weight,
        g.n_pathways,
        g.result_id = $graph_a AS in_a,
        s.source IS NOT NULL AS in_subgraph
    FROM global_edge_facts AS g
    LEFT JOIN subgraph_edge_facts AS s
        ON
            g.source = s.source AND g.target = s.target
            AND s.result_id = CASE WHEN g.result_id = $graph_a THEN $subgraph_a ELSE $subgraph_b END
    WHERE g.result_id IN ($graph_a, $graph_b)
)

SELECT
    source,
    target,
    max(weight) FILTER (WHERE in_a) AS weight_a,
    max(weight) FILTER (WHERE NOT in_a) AS weight_b,
    max(n_pathways) FILTER (WHERE in_a) AS n_pathways_a,
    max(n_pathways) FILTER (WHERE NOT in_a) AS n_pathways_b,
    bool_or(in_subgraph AND in_a) AS in_subgraph_a,
    bool_or(in_subgraph AND NOT in_a) AS in_subgraph_b
FROM edges
GROUP BY source, target
ORDER BY source, target;
