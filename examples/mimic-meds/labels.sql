-- One discharge alive, and whether another admission followed within 30 days.
WITH events AS (
    SELECT * FROM read_parquet('../../../shared/data/ehr/mimic-iv-demo-meds/*.parquet')
)

SELECT
    d.subject_id,
    d.time AS prediction_time,
    (
        SELECT count(*) > 0 FROM events AS a
        WHERE
            a.subject_id = d.subject_id AND a.code LIKE 'HOSPITAL_ADMISSION//%'
            AND a.time > d.time AND a.time <= d.time + INTERVAL 30 DAY
    ) AS boolean_value
FROM events AS d
WHERE d.code LIKE 'HOSPITAL_DISCHARGE//%' AND d.code <> 'HOSPITAL_DISCHARGE//DIED'
ORDER BY d.subject_id, d.time;
