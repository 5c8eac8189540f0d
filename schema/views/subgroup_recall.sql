-- How often the model was right for one sex or age band that has at least min_pathways pathways in the
-- cohort.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column attribute: sex or age.
-- column subgroup: A sex, or an age band in years at the predicted visit (at the last visit, for a patient
--     who has none to predict); unknown where the data does not tell.
-- column n_pathways: Its pathways in the cohort.
-- column n_correct: Those with a correct sequence. NULL if fewer than min_pathways.
-- column recall: n_correct over n_pathways.
WITH ends AS (
    SELECT
        result_id,
        attribute,
        subgroup,
        max(n_pathways) FILTER (WHERE in_cohort) AS n_pathways,
        arg_max_null(n_pathways, step) AS n_correct
    FROM subgroup_facts
    GROUP BY ALL
)

SELECT
    r.name AS audit,
    f.attribute,
    f.subgroup,
    f.n_pathways,
    f.n_correct,
    f.n_correct / f.n_pathways AS recall
FROM ends AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.n_pathways IS NOT NULL
