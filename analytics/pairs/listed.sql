-- One entry of G, as in counted.sql. DuckDB gathers lists much faster than median() gathers its values,
-- and only pairs that pass the filter need ranking. Lists cannot spill, so they must fit the memory limit.
WITH gathered AS (
    SELECT
        source_id,
        target_id,
        list(weight) AS weights,
        count(CASE WHEN counted THEN 1 END) AS n_pathways
    FROM triplets
    GROUP BY source_id, target_id
)

SELECT
    source_id,
    target_id,
    list_median(cast(weights AS DOUBLE[])) AS weight,
    n_pathways
FROM gathered
WHERE n_pathways >= $min_pathways;
