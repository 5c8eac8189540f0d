-- One row for each staged diagnosis, encounter or patient, with its dates read.
-- Only a diagnosis has a `spelling`, its row of `tokens`.
WITH staged AS (
    FROM diagnoses
    UNION ALL BY NAME
    FROM encounters
    UNION ALL BY NAME
    FROM patients
)

SELECT
    staged.source,
    staged.line,
    staged.patient_id,
    staged.visit_id,
    (days.day - DATE '1970-01-01') + staged.seconds / 86400 AS dated_at,
    staged.age_days,
    births.day AS birth,
    births.short_year,
    staged.sex,
    tokens.spelling
FROM staged
LEFT JOIN tokens
    ON staged.code = tokens.written AND staged.icd_version IS NOT DISTINCT FROM tokens.icd_version
LEFT JOIN days ON days.kind = 'date' AND staged.day = days.written
LEFT JOIN days AS births ON births.kind = 'birth' AND staged.birth = births.written
-- Rows with an unreadable date have been rejected.
WHERE (staged.day IS NULL OR days.day IS NOT NULL) AND (staged.birth IS NULL OR births.day IS NOT NULL)
