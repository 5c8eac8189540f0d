-- One load of a dataset or an outcome, or one import of an audit: among $results or, without that, the
-- current ones. A count is NULL where it does not apply, as `patients` for texts that name nobody.
WITH sources AS (
    SELECT * FROM result_facts
    WHERE
        (kind, stage) IN (('dataset', 'load'), ('outcome', 'load'), ('audit', 'import'))
        AND coalesce(list_contains(cast($results AS INTEGER[]), result_id), state = 'current')
),

records AS (
    SELECT
        p.result_id,
        p.patient_id AS person,
        p.split
    FROM patient_facts AS p
    SEMI JOIN sources AS s ON p.result_id = s.result_id
    -- A list of patients may be whole while their events are cut.
    WHERE p.has_events
    UNION ALL BY NAME
    SELECT
        d.result_id,
        if(l.names_people, d.pathway_id, NULL) AS person
    FROM document_facts AS d
    INNER JOIN load_facts AS l ON d.result_id = l.result_id
    UNION ALL BY NAME
    SELECT
        result_id,
        cast(pathway_key AS VARCHAR) AS person
    FROM member_facts
    UNION ALL BY NAME
    SELECT
        result_id,
        pathway_id AS person,
        label,
        length
    FROM label_facts
)

SELECT
    s.kind,
    s.name,
    nullif(count(DISTINCT r.person), 0) AS patients,
    count(*) AS records,
    sum(cast(r.split <> 'none' AS INTEGER)) AS patients_in_a_split,
    sum(cast(r.split = 'test' AS INTEGER)) AS test_patients,
    count(r.label) AS labels,
    sum(cast(r.label AS INTEGER)) AS true_labels,
    sum(cast(r.length > 0 AS INTEGER)) AS labels_with_a_history
FROM sources AS s
INNER JOIN records AS r ON s.result_id = r.result_id
GROUP BY s.kind, s.name;
