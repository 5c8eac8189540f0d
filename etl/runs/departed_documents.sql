-- Deletes from every ablation's log the documents that have left their dataset, or changed in it.
CREATE OR REPLACE TEMP TABLE departed_documents AS
SELECT
    a.result_id,
    a.document_key
FROM ablated_document_facts AS a
LEFT JOIN results AS r ON r.kind = 'dataset' AND a.dataset = r.name
ANTI JOIN document_facts AS d
    ON
        r.result_id = d.result_id AND a.document_id = d.document_id
        AND a.pathway_id = d.pathway_id AND a.content = d.content;

DELETE FROM ablated_token_facts
WHERE (result_id, document_key) IN (SELECT (d.result_id, d.document_key) FROM departed_documents AS d);
DELETE FROM ablated_span_facts
WHERE (result_id, document_key) IN (SELECT (d.result_id, d.document_key) FROM departed_documents AS d);
DELETE FROM activation_facts
WHERE (result_id, document_key) IN (SELECT (d.result_id, d.document_key) FROM departed_documents AS d);
DELETE FROM case_count_facts
WHERE (result_id, document_key) IN (SELECT (d.result_id, d.document_key) FROM departed_documents AS d);
DELETE FROM module_off_facts
WHERE (result_id, document_key) IN (SELECT (d.result_id, d.document_key) FROM departed_documents AS d);
DELETE FROM ablated_document_facts
WHERE (result_id, document_key) IN (SELECT (d.result_id, d.document_key) FROM departed_documents AS d);
