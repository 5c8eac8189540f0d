-- One patient of the load $old whom the load $new lacks, or has loaded again.
SELECT o.patient_id
FROM patient_facts AS o
ANTI JOIN patient_facts AS n ON n.result_id = $new AND o.content = n.content
WHERE o.result_id = $old;
