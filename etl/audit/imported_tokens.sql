-- One token of the imported files.
SELECT DISTINCT source AS token FROM staged_triplets
UNION
SELECT DISTINCT target FROM staged_triplets
UNION
SELECT DISTINCT token FROM staged_gradients;
