-- One sequence of `triplets`: its mean weight, and the weight that uniform attention would give each token.
SELECT
    sequence_key,
    any_value(pathway_key) AS pathway_key,
    avg(weight) AS mean_weight,
    1 / sqrt(count(*)) AS uniform_weight
FROM triplets
GROUP BY sequence_key;
