-- One of `people` under one attribute, with the subgroup if it is `known`. The attribute NULL holds everyone.
SELECT
    a.*,
    unnest([NULL, 'sex', 'age']) AS attribute,
    unnest([NULL, p.sex, b.band]) AS known
FROM people AS a
LEFT JOIN patient_facts AS p ON p.result_id = $dataset AND a.pathway_id = p.patient_id
LEFT JOIN bands AS b ON a.age_days / 365.25 >= b.first_year AND a.age_days / 365.25 < b.next_year
UNION ALL
SELECT
    a.*,
    g.attribute,
    g.subgroup AS known
FROM people AS a
INNER JOIN group_facts AS g ON g.result_id = $dataset AND a.pathway_id = g.patient_id;
