-- One edge of G′: a non-zero entry of G whose ends are each an important token or a neighbour of one.
WITH edges AS (
    SELECT
        source,
        target,
        weight,
        n_pathways
    FROM global_edge_facts
    WHERE result_id = $graph AND weight > 0
),

important AS (
    SELECT token
    FROM importance_facts
    WHERE result_id = $subgraph AND important
),

nodes AS (
    SELECT token FROM important
    UNION
    SELECT e.target FROM edges AS e
    INNER JOIN important AS i ON e.source = i.token
    UNION
    SELECT e.source FROM edges AS e
    INNER JOIN important AS i ON e.target = i.token
)

SELECT
    e.source,
    e.target,
    e.weight,
    e.n_pathways
FROM edges AS e
INNER JOIN nodes AS a ON e.source = a.token
INNER JOIN nodes AS b ON e.target = b.token
WHERE $self_loops OR e.source <> e.target
ORDER BY e.source, e.target;
