-- One code of the load $old, with its holders and values among the patients who have not `departed`.
WITH counts AS (
    SELECT
        v.code,
        count(DISTINCT d.patient_id) AS n_departed,
        count(v.value) FILTER (d.patient_id IS NULL) AS n_values
    FROM visit_facts AS v
    LEFT JOIN departed AS d ON v.patient_id = d.patient_id
    WHERE v.result_id = $old AND (v.value IS NOT NULL OR d.patient_id IS NOT NULL)
    GROUP BY v.code
)

SELECT
    c.code,
    c.n_patients - coalesce(n.n_departed, 0) AS n_patients,
    n.n_values
FROM code_facts AS c
LEFT JOIN counts AS n ON c.code = n.code
WHERE c.result_id = $old AND c.n_patients > coalesce(n.n_departed, 0);
