-- One ordered pair in `edges_a` or `edges_b`, and whether it is in the G′ of $subgraph_a and of $subgraph_b.
SELECT
    source,
    target,
    a.weight AS weight_a,
    b.weight AS weight_b,
    a.n_pathways AS n_pathways_a,
    b.n_pathways AS n_pathways_b,
    a.weight IS NOT NULL AND coalesce(list_contains(s.results, $subgraph_a), FALSE) AS in_subgraph_a,
    b.weight IS NOT NULL AND coalesce(list_contains(s.results, $subgraph_b), FALSE) AS in_subgraph_b
FROM edges_a AS a
FULL JOIN edges_b AS b USING (source, target)
LEFT JOIN (
    SELECT
        source,
        target,
        list(result_id) AS results
    FROM subgraph_edge_facts
    WHERE result_id IN ($subgraph_a, $subgraph_b)
    GROUP BY source, target
) AS s USING (source, target)
ORDER BY source, target;
