-- A single row: the patients or documents in which the load $new differs from the load $old.
-- If both were made $alike, patients with the same `content` have the same visits, which are then not read.
WITH patients AS (
    SELECT
        result_id,
        patient_id AS record_id,
        hash(sex) AS fact
    FROM patient_facts
    WHERE result_id IN ($old, $new)
    QUALIFY NOT ($alike AND count(content) OVER (PARTITION BY content, patient_id, sex) = 2)
),

facts AS (
    FROM patients
    UNION ALL
    SELECT
        v.result_id,
        v.patient_id,
        hash(v.visit_index, v.age_days, v.code, v.value) AS fact
    FROM visit_facts AS v
    SEMI JOIN patients AS p ON v.patient_id = p.record_id
    WHERE $old > 0 AND v.result_id IN ($old, $new)  -- in a first load, all patients are new
    UNION ALL
    SELECT
        result_id,
        document_id,
        hash(pathway_id, content) AS fact
    FROM document_facts
    WHERE result_id IN ($old, $new)
),

changed AS (
    SELECT
        bool_or(result_id = $old) AS was,
        bool_or(result_id = $new) AS is_now
    FROM facts
    GROUP BY record_id
    HAVING sum(if(result_id = $new, 1, -1) * fact::HUGEINT) <> 0
)

SELECT
    count(*) FILTER (WHERE NOT was) AS n_added,
    count(*) FILTER (WHERE was AND is_now) AS n_changed,
    count(*) FILTER (WHERE NOT is_now) AS n_removed
FROM changed;
