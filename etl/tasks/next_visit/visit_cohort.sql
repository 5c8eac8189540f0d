-- One `chosen` patient. `content` changes when their history or their targets do.
-- Their sex follows a colon, so that the ledger can compare it without.
SELECT
    c.*,
    p.sex,
    hex(bit_xor(md5_number(concat(
        v.visit_index, ':', CASE WHEN v.visit_index < c.cut THEN concat(v.code_index, ':', v.age_days) END,
        ':', v.code, ':' || v.time, ':' || v.value
    )))) || concat(':', any_value(p.sex)) AS content
FROM chosen AS c
INNER JOIN visit_facts AS v ON c.pathway_id = v.patient_id AND v.result_id = $dataset
LEFT JOIN patient_facts AS p ON p.result_id = $dataset AND c.pathway_id = p.patient_id
WHERE v.visit_index < c.cut OR (v.visit_index = c.cut AND list_contains($targets, v.code))
GROUP BY ALL;
