-- One of up to four evenly spaced visits of a patient, with a hash of the history before it and one of the
-- whole `record`. The patient is in one of $splits, and among a seeded $size if that is set.
WITH chosen AS (
    SELECT p.* FROM split_patients AS p
    SEMI JOIN visit_facts AS v
        ON v.result_id = $dataset AND p.patient_id = v.patient_id AND v.visit_index = $min_history
    WHERE list_contains(cast($splits AS VARCHAR[]), split)
    ORDER BY seeded_draw($seed, 'score', patient_id), patient_id
    LIMIT $size
),

events AS (
    SELECT
        c.split,
        v.*,
        event_hash(v.visit_index, v.code_index, v.age_days, v.code, v.time, v.value) AS digest
    FROM chosen AS c
    INNER JOIN visit_facts AS v ON c.patient_id = v.patient_id AND v.result_id = $dataset
),

cuts AS (
    SELECT
        patient_id,
        hex(bit_xor(digest)) AS record,
        max(visit_index) + 1 - $min_history AS n_later,
        $min_history + (2 * unnest(range(least(n_later, 4))) + 1) * n_later // (2 * least(n_later, 4)) AS cut
    FROM events
    GROUP BY patient_id
)

SELECT
    c.patient_id AS sequence_id,
    c.patient_id AS pathway_id,
    v.split,
    c.cut,
    c.record,
    hex(bit_xor(v.digest) FILTER (WHERE v.visit_index < c.cut)) || concat(':', any_value(f.sex)) AS content,
    list(v.code) FILTER (WHERE v.visit_index = c.cut) AS codes,
    list(v.value) FILTER (WHERE v.visit_index = c.cut) AS measured
FROM cuts AS c
INNER JOIN events AS v ON c.patient_id = v.patient_id AND c.cut >= v.visit_index
LEFT JOIN patient_facts AS f ON f.result_id = $dataset AND c.patient_id = f.patient_id
GROUP BY c.patient_id, v.split, c.cut, c.record
ORDER BY c.patient_id, c.cut;
