-- One row if the load $new replaces one that other logic made, and differs from it: in how many
-- patients or documents. Each `--force` adds a `!` to a result's logic.
WITH earlier AS (
    SELECT
        o.result_id,
        o.inputs = n.inputs AS same_inputs
    FROM result_facts AS n
    INNER JOIN result_facts AS o ON n.kind = o.kind AND n.name = o.name AND n.stage = o.stage
    WHERE
        n.result_id = $new
        AND o.state = 'current'
        AND rtrim(o.logic, '!') IS DISTINCT FROM rtrim(n.logic, '!')
),

facts AS (
    SELECT
        result_id,
        patient_id AS record_id,
        hash(visit_index, age_days, code) AS fact
    FROM visit_facts
    UNION ALL
    SELECT
        result_id,
        patient_id,
        hash(sex) AS fact
    FROM patient_facts
    UNION ALL
    SELECT
        result_id,
        document_id,
        hash(pathway_id, content) AS fact
    FROM document_facts
),

changed AS (
    SELECT
        e.result_id,
        e.same_inputs,
        bool_or(f.result_id <> $new) AS was,
        bool_or(f.result_id = $new) AS is_now
    FROM facts AS f
    INNER JOIN earlier AS e ON f.result_id IN (e.result_id, $new)
    GROUP BY e.result_id, e.same_inputs, f.record_id
    HAVING sum(if(f.result_id = $new, 1, -1) * f.fact::HUGEINT) <> 0
)

SELECT
    result_id,
    same_inputs,
    greatest(count_if(was), if(same_inputs, count_if(is_now), 0)) AS n_changed
FROM changed
GROUP BY result_id, same_inputs
HAVING n_changed > 0;
