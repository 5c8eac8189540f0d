-- One row for each visit with a code that could be of either ICD version, if its other codes agree on one.
CREATE TABLE visit_versions AS
WITH shaped AS (
    SELECT
        patient_id,
        coalesce(visit_id, day) AS visit,
        icd_version IS NULL AND code IN (SELECT unnest($either::VARCHAR[])) AS is_open,
        CASE
            WHEN icd_version IS NOT NULL THEN icd_version
            WHEN code IN (SELECT unnest($nine::VARCHAR[])) THEN 9
            WHEN code IN (SELECT unnest($ten::VARCHAR[])) THEN 10
        END AS known
    FROM staged_diagnoses
)

SELECT
    patient_id,
    visit,
    min(known) AS icd_version
FROM shaped
GROUP BY patient_id, visit
HAVING bool_or(is_open) AND min(known) = max(known)
