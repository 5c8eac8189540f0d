-- Keyed hashes for a first visit, or one that ends a history long enough to train on: of the patient's id, of
-- the visit under that id, and of the history so far under none. All are found again when visits are added.
WITH visits AS (
    SELECT
        patient_id,
        visit_index,
        sum(md5_number_lower(concat(age_days, ':', code))) AS visit
    FROM visit_facts
    WHERE result_id = $dataset
    GROUP BY patient_id, visit_index
)

SELECT
    patient_id AS record_id,
    split,
    visit_index = max(visit_index) OVER (PARTITION BY patient_id) AND visit_index + 1 >= $min_history AS latest,
    md5_number_lower(concat($key, patient_id)) AS by_id,
    md5_number_lower(concat($key, patient_id, ':', visit)) AS with_id,
    md5_number_lower(
        concat($key, sum(visit) OVER (PARTITION BY patient_id ORDER BY visit_index))
    ) AS without_id
FROM visits
INNER JOIN split_patients USING (patient_id)
QUALIFY visit_index + 1 >= $min_history OR visit_index = 0;
