-- One cell of the attention matrix that the private report shows for the audit $name: of the sequence closest
-- to a typical length that fits, cut to 24 positions. Imports without positions have a line for each token.
WITH chosen AS (
    SELECT sequence_id
    FROM attention_triplets
    WHERE audit = $name
    GROUP BY sequence_id
    ORDER BY abs(sqrt(count(*)) - least(median(sqrt(count(*))) OVER (), 24)), sequence_id
    LIMIT 1
)

SELECT
    sequence_id,
    source,
    target,
    avg(weight) AS weight,
    dense_rank() OVER (ORDER BY source_pos, source) AS line,
    dense_rank() OVER (ORDER BY target_pos, target) AS place
FROM attention_triplets
SEMI JOIN chosen USING (sequence_id)
WHERE audit = $name
GROUP BY sequence_id, source_pos, source, target_pos, target
QUALIFY greatest(line, place) <= 24
ORDER BY line, place
