-- Two keyed hashes of one document's text: under its pathway's id, and under none.
-- `placed` is tasks/split_documents.sql.
SELECT
    d.document_id AS record_id,
    p.split,
    TRUE AS latest,
    md5_number_lower(concat($key, d.pathway_id, ':', d.text)) AS with_id,
    md5_number_lower(concat($key, d.text)) AS without_id
FROM document_facts AS d
INNER JOIN placed AS p ON d.document_index = p.document_index
WHERE d.result_id = $dataset;
