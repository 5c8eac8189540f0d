-- One visit is coded in one version of ICD, so its codes take the version in `visit_versions`.
CREATE OR REPLACE VIEW diagnoses AS
SELECT d.* REPLACE (coalesce(d.icd_version, v.icd_version) AS icd_version)  -- noqa: AM04
FROM staged_diagnoses AS d
LEFT JOIN visit_versions AS v ON d.patient_id = v.patient_id AND coalesce(d.visit_id, d.day) = v.visit
