-- One value of the column $key, which is source_id or target_id, and the triplets of $relation that have it.
SELECT
    COLUMNS($key),
    count(*) AS n_triplets
FROM query_table($relation)
GROUP BY ALL
ORDER BY ALL;
