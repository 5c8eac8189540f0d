-- The dataset of one of $audits on texts, unless its files were found to say whose each document is.
SELECT a.dataset
FROM audits AS a
LEFT JOIN results AS r ON r.kind = 'dataset' AND a.dataset = r.name
WHERE
    list_contains(cast($audits AS VARCHAR[]), a.audit) AND a.input = 'text'
    AND json_extract_string(r.details, '$.names_people') IS DISTINCT FROM 'true'
ORDER BY a.dataset;
