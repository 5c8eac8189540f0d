-- One target, and a sex in which training never saw it. Where nothing says who trained the model, a sex in
-- which the dataset lacks it although five of them would be expected to have it. The targets are the
-- $outcome, or else all codes.
WITH occurrences AS (
    SELECT
        patient_id,
        code AS target
    FROM visit_facts
    WHERE result_id = $dataset AND $labels = 0
    UNION
    SELECT
        pathway_id,
        $outcome AS target
    FROM label_facts
    WHERE result_id = $labels AND label
),

people AS (
    SELECT
        p.patient_id,
        p.sex,
        bool_or(s.split = 'train') OVER () AS known,
        count(*) OVER (PARTITION BY p.sex, s.split = 'train') AS n_alike,
        count(*) OVER (PARTITION BY s.split = 'train') - n_alike AS n_others
    FROM patient_facts AS p
    INNER JOIN split_patients AS s ON p.patient_id = s.patient_id
    WHERE p.result_id = $dataset AND p.sex IN ('F', 'M')
    QUALIFY s.split = 'train' OR NOT known
)

SELECT
    o.target,
    if(min(p.sex) = 'F', 'M', 'F') AS sex
FROM occurrences AS o
INNER JOIN people AS p ON o.patient_id = p.patient_id
WHERE p.n_others > 0
GROUP BY o.target
HAVING min(p.sex) = max(p.sex) AND (bool_or(p.known) OR count(*) / min(p.n_alike) * min(p.n_others) >= 5);
