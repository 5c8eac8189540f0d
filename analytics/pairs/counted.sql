-- One entry of G, as in global_attention.sql, from triplets of which one row for each pair and pathway
-- is `counted`. Adding up those marks is several times faster than counting distinct pathways.
SELECT
    source_id,
    target_id,
    median(cast(weight AS DOUBLE)) AS weight,
    count_if(counted) AS n_pathways
FROM triplets
GROUP BY source_id, target_id
HAVING count_if(counted) >= $min_pathways;
