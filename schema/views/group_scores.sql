-- One score of a model of an outcome in a group of at least 5 patients who have it and 5 who do not.
-- rows: aggregate
-- key: model split attribute subgroup metric
-- column model: The model's name in the study.
-- column split: As in `model_scores`.
-- column attribute: sex, age or one of the dataset's `groups`; or `predicted risk`, for calibration.
-- column subgroup: A sex, a group, an age band at the prediction time, or a band of risk from 01, the lowest.
-- column n_pathways: Its patients.
-- column n_case_pathways: Those with a true label.
-- column n_control_pathways: Those with a false one. A patient may have both.
-- column metric: As in `model_scores`. A band of risk has mean_probability and prevalence.
-- column value: The score.
-- column low: The lower end of its 95% interval over patients.
-- column high: The upper end.
SELECT
    r.name AS model,
    f.split,
    f.attribute,
    f.subgroup,
    f.n_pathways,
    f.n_case_pathways,
    f.n_control_pathways,
    f.metric,
    f.value,
    f.low,
    f.high
FROM group_score_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
