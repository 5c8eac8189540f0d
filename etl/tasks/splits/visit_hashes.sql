-- Keyed hashes for a first visit, or one that ends a history long enough to train on: of the patient's id, of
-- the visit under that id, and of the history so far under none. All are found again when visits are added.
WITH visits AS (
    SELECT
        patient_id,
        visit_index,
        sum(md5_number_lower(concat(age_days, ':', code))) AS visit
    FROM events
    GROUP BY patient_id, visit_index
)

SELECT
    v.patient_id AS record_id,
    p.split,
    v.visit_index = max(v.visit_index) OVER own AND v.visit_index + 1 >= $min_history AS latest,
    md5_number_lower(concat($key, v.patient_id)) AS by_id,
    md5_number_lower(concat($key, v.patient_id, ':', v.visit)) AS with_id,
    md5_number_lower(concat($key, sum(v.visit) OVER so_far)) AS without_id
FROM visits AS v
INNER JOIN split_patients AS p ON v.patient_id = p.patient_id
WINDOW own AS (PARTITION BY v.patient_id), so_far AS (PARTITION BY v.patient_id ORDER BY v.visit_index)
QUALIFY v.visit_index + 1 >= $min_history OR v.visit_index = 0;
