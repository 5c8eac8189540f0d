-- One pathway of `triplets`, and how many of them it has.
SELECT
    pathway_key,
    count(*) AS size
FROM triplets
GROUP BY pathway_key
ORDER BY pathway_key;
