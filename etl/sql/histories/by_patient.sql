-- One row for each staged diagnosis, in order of patient, with its row of `tokens`, its moment and the age.
-- A visit is a visit_id or, without one, a visit_day. `fault`: 1 no date, 2 negative age, 3 age over 130.
WITH births AS NOT MATERIALIZED (
    FROM days
    WHERE kind = 'birth'
),

people AS (
    SELECT
        facts.patient_id,
        min(births.day) AS birth,
        bool_or(births.short_year) AS short_year,
        coalesce(min(births.day) < max(births.day), FALSE) AS births_differ,
        min(facts.sex) AS sex
    FROM (
        SELECT
            patient_id,
            birth,
            sex
        FROM patients
        UNION ALL
        SELECT
            patient_id,
            birth,
            sex
        FROM diagnoses
        WHERE birth IS NOT NULL OR sex IS NOT NULL
    ) AS facts
    LEFT JOIN births ON facts.birth = births.written
    GROUP BY facts.patient_id
),

starts AS (
    SELECT
        encounters.patient_id,
        encounters.visit_id,
        min(days.day + to_seconds(encounters.seconds)) AS moment
    FROM encounters
    INNER JOIN days ON days.kind = 'date' AND encounters.day = days.written
    GROUP BY encounters.patient_id, encounters.visit_id
),

dated AS (
    SELECT
        diagnoses.source,
        diagnoses.line,
        diagnoses.patient_id,
        diagnoses.visit_id,
        diagnoses.age_days AS given_age,
        tokens.spelling,
        people.sex,
        people.births_differ,
        coalesce(starts.moment, days.day + to_seconds(diagnoses.seconds)) AS dated_at,
        CASE
            WHEN people.short_year AND people.birth > dated_at THEN people.birth - INTERVAL 100 YEAR
            ELSE people.birth
        END AS born_at
    FROM diagnoses
    INNER JOIN tokens
        ON diagnoses.code = tokens.written AND diagnoses.icd_version IS NOT DISTINCT FROM tokens.icd_version
    LEFT JOIN days ON days.kind = 'date' AND diagnoses.day = days.written
    LEFT JOIN starts ON diagnoses.patient_id = starts.patient_id AND diagnoses.visit_id = starts.visit_id
    LEFT JOIN people ON diagnoses.patient_id = people.patient_id
    -- Rows with an unreadable date have been rejected.
    WHERE
        (diagnoses.day IS NULL OR days.day IS NOT NULL)
        AND (diagnoses.birth IS NULL OR diagnoses.birth IN (SELECT births.written FROM births))
),

aged AS (
    SELECT
        *,
        coalesce(epoch(dated_at) / 86400, given_age) AS moment,
        coalesce(floor(given_age), date_diff('day', born_at, dated_at)) AS raw_age,
        -- MIMIC-III shows an age over 89 as 300. This makes it 91, as MIMIC-IV shows it.
        CASE WHEN $masks_old_age AND raw_age > 290 * 365 THEN raw_age - 209 * 365.24 ELSE raw_age END AS age
    FROM dated
)

SELECT
    source,
    line,
    patient_id,
    visit_id,
    CASE WHEN visit_id IS NULL THEN try_cast(floor(moment) AS INTEGER) END AS visit_day,
    moment,
    try_cast(age AS INTEGER) AS age_days,
    spelling,
    sex,
    births_differ,
    CASE WHEN moment IS NULL THEN 1 WHEN age < 0 THEN 2 WHEN age > 130 * 365.25 THEN 3 END::TINYINT AS fault
FROM aged
ORDER BY patient_id
