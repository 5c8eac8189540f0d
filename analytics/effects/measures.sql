-- One link with each measure that may rank it. The target attends to the source that came before it; a pair
-- that the graph of attention lacks gets none.
SELECT
    l.source,
    l.target,
    l.model_effect AS effect,
    coalesce(l.data_effect, l.screened, 0) AS data,
    cast(l.n_both AS DOUBLE) AS count,
    l.pmi,
    coalesce(g.weight, 0) AS attention
FROM link_facts AS l
LEFT JOIN global_edge_facts AS g ON g.result_id = $graph AND l.source = g.target AND l.target = g.source
WHERE l.result_id = $links AND l.source <> l.target;
