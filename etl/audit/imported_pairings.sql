-- One pairing of a sequence with a pathway in the imported files, and where it first occurs.
WITH by_file AS (
    SELECT
        sequence_id,
        pathway_id,
        [0, min(_row)] AS place
    FROM staged_triplets
    GROUP BY sequence_id, pathway_id
    UNION ALL
    SELECT
        sequence_id,
        pathway_id,
        [1, min(_row)] AS place
    FROM staged_gradients
    GROUP BY sequence_id, pathway_id
)

SELECT
    sequence_id,
    pathway_id,
    min(place) AS place
FROM by_file
GROUP BY sequence_id, pathway_id;
