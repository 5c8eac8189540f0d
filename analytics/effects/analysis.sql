-- A single row on what an effect graph was made from.
SELECT
    $model AS model,
    $dataset AS dataset,
    $input AS input,
    $scale AS scale,
    $min_pathways AS min_pathways,
    count(*) AS n_pathways,
    (
        SELECT count(*) FROM landmark_facts AS l
        WHERE l.result_id = $result
    ) AS n_landmarks,
    coalesce(sum(n_skipped), 0) AS n_skipped
FROM effect_pathway_facts
WHERE result_id = $result;
