-- One row for each FHIR resource that was read, with the encounter and the patient that others give it.
WITH resources AS (
    SELECT
        *,
        visit_id IS NOT NULL AS names_visit,
        -- Of two copies that show no order, the void one is the later.
        id IS NOT NULL AND rank() OVER (
            PARTITION BY type, id
            ORDER BY try_cast(updated AS TIMESTAMPTZ) DESC, try_cast(version AS BIGINT) DESC, void DESC
        ) > 1 AS superseded
    FROM read_parquet($parts, hive_partitioning = FALSE)
),

entries AS (
    SELECT
        id,
        date,
        unnest(string_split(conditions, ' ')) AS condition
    FROM resources
    WHERE type = 'Encounter' AND NOT superseded AND NOT void
),

-- A condition is first known at the earliest of the encounters that list it.
listed AS (
    SELECT
        condition,
        first(id ORDER BY date, id) AS encounter
    FROM entries
    GROUP BY condition
),

linked AS (
    SELECT r.* REPLACE (coalesce(r.visit_id, listed.encounter) AS visit_id)  -- noqa: AM04
    FROM resources AS r
    LEFT JOIN listed ON r.id = listed.condition AND r.type = 'Condition'
),

visits AS (
    SELECT
        visit_id,
        min(patient_id) FILTER (WHERE type = 'Condition') AS patient_id,
        bool_or(type = 'Encounter' AND date IS NOT NULL) AS is_dated
    FROM linked
    WHERE NOT superseded AND NOT void
    GROUP BY visit_id
)

SELECT  -- noqa: AM04
    linked.* EXCLUDE (id, updated, version, conditions, names_visit, patient_id, date, age_days),
    coalesce(linked.patient_id, if(linked.type = 'Encounter', visits.patient_id, NULL)) AS patient_id,
    -- Where the encounter is not in the export, the day of recording is nearer to it than the onset.
    linked.noted_date IS NOT NULL AND (
        coalesce(linked.date, linked.age_days) IS NULL OR (linked.names_visit AND NOT visits.is_dated)
    ) AS as_recorded,
    if(as_recorded, linked.noted_date, linked.date) AS date,  -- noqa: RF02
    if(as_recorded, NULL, linked.age_days) AS age_days  -- noqa: RF02
FROM linked
LEFT JOIN visits ON linked.visit_id = visits.visit_id
