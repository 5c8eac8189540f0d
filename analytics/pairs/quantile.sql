-- One ordered pair that passes the pathway filter, with a quantile of its weights in place of the median.
SELECT
    source_id,
    target_id,
    quantile_cont(cast(weight AS DOUBLE), $quantile) AS weight,
    count(DISTINCT pathway_key) AS n_pathways
FROM triplets
GROUP BY source_id, target_id
HAVING count(DISTINCT pathway_key) >= $min_pathways;
