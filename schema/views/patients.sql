-- One patient who has a visit.
-- rows: person-level
-- column dataset: The dataset's name in the study.
-- column patient_id: The patient's id, as in the source.
-- column sex: F or M, or else as the source writes it; NULL where it does not tell.
SELECT
    r.name AS dataset,
    f.patient_id,
    f.sex
FROM patient_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
