-- One row for each FHIR resource that was read, with the encounter and the patient that others give it.
WITH resources AS (
    SELECT
        *,
        -- Of two copies that show no order, the void one is the later.
        id IS NOT NULL AND rank() OVER (
            PARTITION BY type, id
            ORDER BY try_cast(updated AS TIMESTAMPTZ) DESC, try_cast(version AS BIGINT) DESC, void DESC
        ) > 1 AS superseded
    FROM read_parquet($parts, hive_partitioning = FALSE)
),

encounters AS (
    SELECT * FROM resources
    WHERE type = 'Encounter' AND NOT superseded AND NOT void
),

entries AS (
    SELECT
        id,
        date,
        unnest(string_split(conditions, ' ')) AS condition
    FROM encounters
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

SELECT
    linked.source,
    linked.line,
    linked.type,
    linked.superseded,
    linked.void,
    linked.visit_id,
    linked.birth,
    linked.sex,
    linked.code,
    linked.icd_version,
    linked.label,
    linked.end_date,
    coalesce(linked.patient_id, if(linked.type = 'Encounter', visits.patient_id, NULL)) AS patient_id,
    if(linked.type = 'Condition' AND visits.is_dated, NULL, linked.date) AS date,
    if(visits.is_dated, NULL, linked.age_days) AS age_days
FROM linked
LEFT JOIN visits ON linked.visit_id = visits.visit_id
