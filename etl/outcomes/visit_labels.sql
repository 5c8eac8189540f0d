-- One visit of the dataset, and whether the $event comes within $days of its end. Times are in microseconds
-- until the last step, so that the edge of the window is exact.
WITH stays AS (
    SELECT
        *,
        -- An end with only a date may be any moment of its day.
        cast(ended_at * $day AS BIGINT) + if(ended_timed, 0, $day - 1) AS over_by
    FROM stay_facts
    WHERE result_id = $dataset
),

events AS (
    SELECT
        patient_id,
        began_at AS came_at
    FROM stays
    WHERE $event = 'visit'
    UNION ALL
    SELECT
        patient_id,
        died_at AS came_at
    FROM patient_facts
    WHERE result_id = $dataset AND $event = 'death' AND died_at IS NOT NULL
    UNION ALL
    -- A diagnosis is known when its visit ends, but it came with the visit.
    SELECT
        v.patient_id,
        coalesce(s.began_at, v.known_at) AS came_at
    FROM visit_facts AS v
    LEFT JOIN stays AS s
        ON
            v.patient_id = s.patient_id AND v.visit_id IS NOT DISTINCT FROM s.visit_id
            AND if(coalesce(v.kind, 'diagnoses') = 'diagnoses', v.known_at, NULL) = s.ended_at
    WHERE v.result_id = $dataset AND v.code IN (SELECT unnest(cast($codes AS VARCHAR[])))
),

records AS (
    SELECT * FROM stays
    UNION ALL BY NAME
    SELECT * FROM visit_facts
    WHERE result_id = $dataset
),

-- The data ends with its last day. Without dates, all that is known is where each patient's record ends.
data_ends AS (
    SELECT
        r.patient_id,
        p.origin,
        max(coalesce(r.ended_at, r.known_at)) AS last_at,
        floor(coalesce(max(p.origin + last_at) OVER () - p.origin, last_at)) + 1 AS data_end  -- noqa: RF02
    FROM records AS r
    INNER JOIN patient_facts AS p ON p.result_id = $dataset AND r.patient_id = p.patient_id
    GROUP BY r.patient_id, p.origin
)

SELECT
    s.patient_id,
    s.ended_at AS now,
    s.ended_timed AS timed,
    make_timestamp(d.origin * $day + cast(s.ended_at * $day AS BIGINT)) AS prediction_time,
    coalesce(cast(e.came_at * $day AS BIGINT) <= s.over_by + $days * $day, FALSE) AS label,
    if(label, e.came_at - s.ended_at, NULL) AS lead_days,
    s.ended_at + $days >= d.data_end AS outlasts
FROM stays AS s
ASOF LEFT JOIN events AS e ON s.patient_id = e.patient_id AND s.over_by < cast(e.came_at * $day AS BIGINT)
INNER JOIN data_ends AS d ON s.patient_id = d.patient_id;
