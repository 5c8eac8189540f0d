-- One document in an ablation's log that has left its dataset, or changed in it.
SELECT
    a.result_id,
    a.document_key
FROM ablated_document_facts AS a
LEFT JOIN results AS r ON r.kind = 'dataset' AND a.dataset = r.name
ANTI JOIN document_facts AS d
    ON
        r.result_id = d.result_id AND a.document_id = d.document_id
        AND a.pathway_id = d.pathway_id AND a.content = d.content;
