-- One edge of the G′ in the result $subgraph, numbered from 0, with the ids that triplets know its tokens by.
SELECT
    row_number() OVER (ORDER BY e.source, e.target) - 1 AS edge,
    e.source,
    e.target,
    e.weight,
    e.n_pathways,
    a.token_id AS source_id,
    b.token_id AS target_id
FROM subgraph_edge_facts AS e
INNER JOIN token_facts AS a ON e.source = a.token
INNER JOIN token_facts AS b ON e.target = b.token
WHERE e.result_id = $subgraph
ORDER BY edge;
