-- The dataset of one of $units, each a kind and a name, that analyses texts, unless its files were found to
-- say whose each document is.
WITH analysed AS (
    SELECT
        ['audit', audit] AS unit,
        dataset,
        input
    FROM audits
    UNION ALL
    SELECT
        ['effect', analysis] AS unit,
        dataset,
        input
    FROM analyses
)

SELECT a.dataset
FROM analysed AS a
LEFT JOIN results AS r ON r.kind = 'dataset' AND a.dataset = r.name
LEFT JOIN load_facts AS l ON r.result_id = l.result_id
WHERE list_contains($units, a.unit) AND a.input = 'text' AND l.names_people IS NOT TRUE
ORDER BY a.dataset;
