-- One document of a dataset's result, with the split that a model with these shares puts it in.
-- A dataset that names its training files but no dev files gives up a share of those.
SELECT
    d.document_index,
    d.document_id,
    d.pathway_id,
    d.content,
    CASE
        WHEN d.split IS NULL THEN coalesce(k.split, split_of($seed, d.pathway_id, $train, $dev))
        WHEN d.split <> 'train' OR bool_or(d.split = 'dev') OVER () THEN d.split
        WHEN k.split <> 'test' THEN k.split
        WHEN seeded_draw($seed, 'split', d.pathway_id) * ($train + $dev) < $train THEN 'train'
        ELSE 'dev'
    END AS split,
    seeded_draw($seed, 'sample', d.document_id) AS draw
FROM document_facts AS d
LEFT JOIN kept_split_facts AS k ON k.result_id = $scores AND d.document_id = k.record_id
WHERE d.result_id = $dataset
ORDER BY d.document_id;
