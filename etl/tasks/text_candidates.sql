-- One document of the dataset, and how many of the cohort's filters it passes.
-- Text models are trained elsewhere, so a document that the dataset puts in no split is held out.
SELECT
    document_id,
    pathway_id,
    content,
    CASE
        WHEN $split NOT IN ('all', coalesce(split, 'test')) THEN 0
        WHEN list_contains($targets, label) THEN 2
        ELSE 1
    END AS passed
FROM document_facts
WHERE result_id = $dataset;
