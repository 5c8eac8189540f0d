-- One patient who has the outcome at some time.
SELECT DISTINCT
    pathway_id AS patient_id,
    $outcome AS target
FROM label_facts
WHERE result_id = $labels AND label;
