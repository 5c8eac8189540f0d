-- Two keyed hashes for one visit that ends a history long enough to train on: of that visit under the
-- patient's id, and of the history so far under none. Both are found again when visits have been added.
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
    split_of($seed, patient_id, $train, $dev) AS split,
    visit_index = max(visit_index) OVER (PARTITION BY patient_id) AS latest,
    md5_number_lower(concat($key, patient_id, ':', visit)) AS with_id,
    md5_number_lower(
        concat($key, sum(visit) OVER (PARTITION BY patient_id ORDER BY visit_index))
    ) AS without_id
FROM visits
QUALIFY visit_index + 1 >= $min_history;
