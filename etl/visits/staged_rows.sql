-- One row for each staged diagnosis, encounter or patient, with its dates read. Times count in days.
-- Only a diagnosis has a `spelling`, its row of `tokens`; a cell with two codes has two.
SELECT
    staged.source,
    staged.line,
    staged.record,
    staged.patient_id,
    staged.visit_id,
    (days.day - DATE '1970-01-01') + staged.seconds / 86400 AS dated_at,
    staged.ahead / 86400 AS ahead,
    days.slack,
    staged.day IS NOT NULL AND days.day IS NULL AS bad_date,
    staged.age_days,
    births.day AS birth,
    births.day + births.slack AS latest_birth,
    births.short_year,
    staged.birth IS NOT NULL AND births.day IS NULL AS bad_birth,
    staged.sex,
    tokens.spelling
FROM staged
LEFT JOIN tokens
    ON staged.code = tokens.written AND staged.icd_version IS NOT DISTINCT FROM tokens.icd_version
LEFT JOIN days
    ON days.kind = 'date' AND staged.day = days.written AND date_scope(staged.source, staged.day) = days.scope
LEFT JOIN days AS births
    ON
        births.kind = 'birth'
        AND staged.birth = births.written
        AND date_scope(staged.source, staged.birth) = births.scope
