-- One patient's value in one of the dataset's `groups`.
-- rows: person-level
-- key: dataset patient_id attribute
-- column dataset: The dataset's name in the study.
-- column patient_id: The patient's id, as in the source.
-- column attribute: The column, as `groups` names it.
-- column subgroup: Its value.
SELECT
    r.name AS dataset,
    f.patient_id,
    f.attribute,
    f.subgroup
FROM group_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
