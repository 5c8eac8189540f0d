-- One `chosen` patient. `content` changes when their history or their targets do.
-- Their sex follows a colon, so that the ledger can compare it without.
WITH digests AS (
    SELECT
        c.pathway_id,
        bit_xor(md5_number(concat(
            v.visit_index, ':',
            CASE WHEN v.visit_index < c.cut THEN concat(v.code_index, ':', v.age_days) END,
            ':', v.code, ':' || v.time, ':' || v.value
        ))) AS digest
    FROM chosen AS c
    INNER JOIN visit_facts AS v ON c.pathway_id = v.patient_id AND v.result_id = $dataset
    WHERE v.visit_index < c.cut OR (v.visit_index = c.cut AND list_contains($targets, v.code))
    GROUP BY c.pathway_id
)

SELECT
    c.*,
    p.sex,
    concat(hex(d.digest), ':', p.sex) AS content
FROM chosen AS c
INNER JOIN digests AS d ON c.pathway_id = d.pathway_id
LEFT JOIN patient_facts AS p ON p.result_id = $dataset AND c.pathway_id = p.patient_id;
