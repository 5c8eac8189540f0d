-- One stored sequence whose patient or document is no longer in the dataset that it came from.
SELECT s.sequence_key
FROM sequence_facts AS s
LEFT JOIN results AS r ON r.kind = 'dataset' AND s.dataset = r.name
ANTI JOIN patient_facts AS p ON r.result_id = p.result_id AND s.pathway_id = p.patient_id
ANTI JOIN document_facts AS d
    ON r.result_id = d.result_id AND s.sequence_id = d.document_id AND s.pathway_id = d.pathway_id
WHERE s.dataset IS NOT NULL;
