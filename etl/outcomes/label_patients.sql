-- One patient of the dataset, with what turns a label's time into theirs.
SELECT
    * EXCLUDE (result_id, sex, has_birth, has_events, content, counts),
    has_birth AS has_ages,
    patient_id IN (
        SELECT v.patient_id FROM visit_facts AS v
        WHERE v.result_id = $dataset AND v.timed
    ) AS has_clock
FROM patient_facts
WHERE result_id = $dataset;
