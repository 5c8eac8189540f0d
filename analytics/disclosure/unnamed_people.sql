-- The dataset of one of $audits on texts, unless its files were found to say whose each document is.
SELECT a.dataset
FROM audits AS a
LEFT JOIN results AS r ON r.kind = 'dataset' AND a.dataset = r.name
LEFT JOIN load_facts AS l ON r.result_id = l.result_id
WHERE list_contains(cast($audits AS VARCHAR[]), a.audit) AND a.input = 'text' AND l.names_people IS NOT TRUE
ORDER BY a.dataset;
