-- One of a seeded sample of the held-out, labelled documents.
SELECT
    pathway_id,
    content,
    text,
    label
FROM document_facts
WHERE result_id = $dataset AND coalesce(split, 'test') = 'test' AND label IS NOT NULL
ORDER BY seeded_draw($seed, 'score', document_id), document_id
LIMIT $size;
