-- One document of a dataset's result, with the split that a model with these shares puts it in.
-- A dataset that names its training files but no dev files gives up a share of those.
SELECT
    document_index,
    document_id,
    pathway_id,
    content,
    CASE
        WHEN split IS NULL THEN split_of($seed, pathway_id, $train, $dev)
        WHEN split <> 'train' OR bool_or(split = 'dev') OVER () THEN split
        WHEN seeded_draw($seed, 'split', pathway_id) * ($train + $dev) < $train THEN 'train'
        ELSE 'dev'
    END AS split,
    seeded_draw($seed, 'sample', document_id) AS draw
FROM document_facts
WHERE result_id = $dataset
ORDER BY document_id;
