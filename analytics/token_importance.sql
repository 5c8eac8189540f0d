-- One token that passed the pathway filter. The g with the highest median gradient are important, if it is not 0.
SELECT
    token,
    gradient,
    n_pathways,
    row_number() OVER (ORDER BY gradient DESC, token ASC) AS rank,
    rank <= $important AND gradient > 0 AS important
FROM token_median_facts
WHERE result_id = $graph
ORDER BY rank;
