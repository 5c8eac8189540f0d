-- One patient of the dataset: the visit to predict (`cut`), and how many of the cohort's filters they pass.
-- Their age is that at the cut, or else their last. They can be a control for a cut before `at_risk_until`.
WITH events AS (
    SELECT
        *,
        list_contains($targets, code) AS is_target,
        is_target AND (len(cast($incident AS VARCHAR[])) > 0 OR visit_index >= $min_history) AS can_be_cut
    FROM visit_facts
    WHERE result_id = $dataset
),

marked AS (
    SELECT
        patient_id,
        min(visit_index) FILTER (WHERE can_be_cut) AS cut,
        min(visit_index) FILTER (WHERE list_contains(cast($incident AS VARCHAR[]), code)) AS first_incident,
        coalesce(min(age_days) FILTER (WHERE can_be_cut), max(age_days)) AS age_days,
        least(cut, max(visit_index) + 1, first_incident + 1) AS at_risk_until,
        CASE
            WHEN NOT bool_or(is_target) THEN 1
            WHEN cut IS NULL OR cut < $min_history THEN 2
            WHEN first_incident < cut THEN 3
            ELSE 4
        END AS reached
    FROM events
    GROUP BY patient_id
)

SELECT
    m.* EXCLUDE (patient_id, first_incident, reached),
    m.patient_id AS sequence_id,
    m.patient_id AS pathway_id,
    '' AS label,
    m.reached = 4 AS eligible,
    if($split = 'all' OR p.split = $split, m.reached, 0) AS passed,
    seeded_draw($seed, 'sample', m.patient_id) AS patient_draw
FROM marked AS m
INNER JOIN split_patients AS p ON m.patient_id = p.patient_id;
