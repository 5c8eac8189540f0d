-- One document of the result, and the bunch of pathways that it is resampled with.
SELECT
    document_key,
    pathway_id,
    split,
    (dense_rank() OVER drawn - 1) % $bunches AS bunch
FROM ablated_document_facts
WHERE result_id = $result
WINDOW drawn AS (PARTITION BY split ORDER BY seeded_draw($seed, 'bunch', pathway_id));
