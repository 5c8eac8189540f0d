-- One stored sequence whose patient is no longer in the dataset that it came from.
SELECT s.sequence_key
FROM sequence_facts AS s
INNER JOIN results AS r ON r.kind = 'dataset' AND s.dataset = r.name
ANTI JOIN patient_facts AS p ON r.result_id = p.result_id AND s.pathway_id = p.patient_id
WHERE r.result_id IN (SELECT v.result_id FROM patient_facts AS v);
