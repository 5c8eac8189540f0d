-- One load of a dataset, or one import of an audit: among $results or, without that, the current ones.
-- `patients` is NULL for texts that do not say whose they are.
WITH sources AS (
    SELECT * FROM result_facts
    WHERE
        (kind, stage) IN (('dataset', 'load'), ('audit', 'import'))
        AND coalesce(list_contains(cast($results AS INTEGER[]), result_id), state = 'current')
),

records AS (
    SELECT
        result_id,
        patient_id AS person
    FROM patient_facts
    UNION ALL
    SELECT
        d.result_id,
        if(l.names_people, d.pathway_id, NULL) AS person
    FROM document_facts AS d
    INNER JOIN load_facts AS l ON d.result_id = l.result_id
    UNION ALL
    SELECT
        result_id,
        cast(pathway_key AS VARCHAR) AS person
    FROM member_facts
)

SELECT
    s.kind,
    s.name,
    nullif(count(DISTINCT r.person), 0) AS patients,
    count(*) AS records
FROM sources AS s
INNER JOIN records AS r ON s.result_id = r.result_id
GROUP BY s.kind, s.name;
