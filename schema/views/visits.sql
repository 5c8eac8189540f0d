-- One code of one visit of one patient.
-- rows: person-level
-- column dataset: The dataset's name in the study.
-- column patient_id: The patient's id, as in the source.
-- column visit_index: The visit's place in the patient's history, from 0.
-- column code: The normalised code.
-- column age_days: Age at the visit, where the source tells.
SELECT
    r.name AS dataset,
    f.patient_id,
    f.visit_index,
    f.code,
    f.age_days
FROM visit_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
