-- One of the cases and controls that were `drawn`, with a hash of its history and what the baseline may know.
SELECT
    d.sequence_id,
    d.pathway_id,
    d.label,
    d.is_case,
    d.fitting,
    d.cut,
    hex(
        bit_xor(event_hash(v.visit_index, v.code_index, v.age_days, v.code, v.time, v.value))
        FILTER (WHERE v.visit_index < d.cut)
    ) || concat(':', any_value(p.sex)) AS content,
    count_if(v.visit_index < d.cut) AS length,
    max(v.age_days) FILTER (WHERE v.visit_index = d.cut) AS age_days,
    max(v.age_days) FILTER (WHERE v.visit_index < d.cut) AS last_age_days
FROM drawn AS d
INNER JOIN visit_facts AS v ON v.result_id = $dataset AND d.pathway_id = v.patient_id
LEFT JOIN patient_facts AS p ON p.result_id = $dataset AND d.pathway_id = p.patient_id
WHERE v.visit_index <= d.cut
GROUP BY ALL;
