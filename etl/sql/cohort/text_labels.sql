-- One label that the dataset gives its documents.
SELECT DISTINCT label
FROM document_facts
WHERE result_id = $dataset AND label IS NOT NULL
ORDER BY label;
