-- One visit is coded in one version of ICD. So a code that could be of either version
-- takes that of the visit's other codes, where those agree.
UPDATE diagnoses SET icd_version = visits.icd_version
FROM (
    SELECT
        patient_id,
        coalesce(visit_id, day) AS visit,
        min(known) AS icd_version
    FROM (
        SELECT
            *,
            CASE
                WHEN icd_version IS NOT NULL THEN icd_version
                WHEN code IN (SELECT unnest($nine::VARCHAR[])) THEN 9
                WHEN code IN (SELECT unnest($ten::VARCHAR[])) THEN 10
            END AS known
        FROM diagnoses
    ) AS shaped
    GROUP BY patient_id, visit
    HAVING min(known) = max(known)
) AS visits
WHERE
    diagnoses.icd_version IS NULL
    AND diagnoses.code IN (SELECT unnest($either::VARCHAR[]))
    AND diagnoses.patient_id = visits.patient_id
    AND coalesce(diagnoses.visit_id, diagnoses.day) = visits.visit
