-- One history or document of a split that is large enough for its scores to leave, or one document of the
-- dataset of a model that is trained here on texts. An outcome's true labels and its false ones count apart.
WITH own AS (
    SELECT result_id FROM results
    WHERE kind = 'model' AND name = $name
),

parents AS (
    SELECT p.parent_id
    FROM parent_facts AS p
    SEMI JOIN own AS o ON p.result_id = o.result_id
)

SELECT
    'scored' AS respect,
    concat(f.result_id, f.split) AS part,
    f.pathway_id,
    f.content
FROM scored_facts AS f
SEMI JOIN own AS o ON f.result_id = o.result_id
QUALIFY count(DISTINCT f.pathway_id) OVER (PARTITION BY f.result_id, f.split) >= $fewest_scored
UNION ALL
SELECT
    'scored' AS respect,
    concat(f.result_id, f.split, f.label) AS part,
    f.pathway_id,
    split_part(f.content, ':', 1) AS content
FROM prediction_facts AS f
SEMI JOIN own AS o ON f.result_id = o.result_id
QUALIFY
    count(DISTINCT if(f.label, f.pathway_id, NULL)) OVER (PARTITION BY f.split) >= $fewest_scored
    AND count(DISTINCT if(f.label, NULL, f.pathway_id)) OVER (PARTITION BY f.split) >= $fewest_scored
UNION ALL
SELECT
    'dataset' AS respect,
    '' AS part,
    d.pathway_id,
    d.content
FROM document_facts AS d
SEMI JOIN parents AS p ON d.result_id = p.parent_id
WHERE $name IN (SELECT e.model FROM training_epochs AS e);
