-- One code of one visit of a seeded sample of the patients who have a visit to predict, in order.
WITH patients AS (
    SELECT
        patient_id,
        row_number() OVER (ORDER BY seeded_draw($seed, 'score', patient_id), patient_id) AS ordinal
    FROM visit_facts
    WHERE result_id = $dataset AND visit_index = $min_history AND code_index = 0
    QUALIFY ordinal <= $size
)

SELECT
    p.ordinal,
    v.visit_index,
    v.age_days,
    v.code
FROM visit_facts AS v
INNER JOIN patients AS p ON v.patient_id = p.patient_id
WHERE v.result_id = $dataset
ORDER BY p.ordinal, v.visit_index, v.code_index;
