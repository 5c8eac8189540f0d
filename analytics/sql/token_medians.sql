-- One token that passes the pathway filter, with the exact median of its gradients.
SELECT
    token_id,
    median(cast(gradient AS DOUBLE)) AS gradient,
    count(DISTINCT pathway_key) AS n_pathways
FROM gradients
GROUP BY token_id
HAVING count(DISTINCT pathway_key) >= $min_pathways;
