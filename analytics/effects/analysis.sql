-- A single row on what an effect graph was made from.
SELECT
    cast($model AS VARCHAR) AS model,
    cast($dataset AS VARCHAR) AS dataset,
    cast($input AS VARCHAR) AS input,
    cast($scale AS VARCHAR) AS scale,
    cast($min_pathways AS INTEGER) AS min_pathways,
    count(*) AS n_pathways,
    (
        SELECT count(*) FROM landmark_facts AS l
        WHERE l.result_id = $result
    ) AS n_landmarks,
    coalesce(sum(n_skipped), 0) AS n_skipped
FROM effect_pathway_facts
WHERE result_id = $result;
