-- One code of one visit of a patient in the given split, in order. `ordinal` numbers the patients.
WITH patients AS (
    SELECT
        patient_id,
        cast(row_number() OVER (ORDER BY patient_id) AS INTEGER) AS ordinal
    FROM split_patients
    WHERE split = $split
)

SELECT
    p.ordinal,
    v.visit_index,
    v.age_days,
    v.code,
    v.kind,
    v.value
FROM visit_facts AS v
INNER JOIN patients AS p ON v.patient_id = p.patient_id
WHERE v.result_id = $dataset
ORDER BY p.ordinal, v.visit_index, v.code_index;
