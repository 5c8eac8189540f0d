-- One audit, with its main settings and its size. In a BI tool, relate the other tables to it by `audit`.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column model: The audited model's name in the study. NULL if the attention was imported.
-- column dataset: The dataset that the cohort came from. NULL if imported.
-- column input: What the cohort is made of: visits, text or imported.
-- column targets: The targets as the study gives them, with commas between.
-- column layer: The audited layer, from 0; negative counts from the last.
-- column n_important: g, the number of important tokens asked for.
-- column min_pathways: A token or pair is kept only if this many pathways hold it.
-- column n_pathways: Pathways with a correct sequence.
-- column updated_at: When its newest stage began, in UTC.
WITH sizes AS (
    SELECT
        audit,
        arg_max(n_pathways, step) AS n_pathways
    FROM cohort_attrition
    GROUP BY audit
)

SELECT
    r.name AS audit,
    max(json_extract_string(r.config, '$.model')) AS model,
    max(json_extract_string(r.config, '$.dataset')) AS dataset,
    CASE
        WHEN max(json_extract_string(r.config, '$.model')) IS NULL THEN 'imported'
        WHEN max(json_extract_string(r.config, '$.min_history')) IS NULL THEN 'text'
        ELSE 'visits'
    END AS input,
    nullif(max(array_to_string(json_extract_string(r.config, '$.targets[*]'), ', ')), '') AS targets,
    min(try_cast(json_extract_string(r.config, '$.layer') AS INTEGER)) AS layer,
    min(try_cast(json_extract_string(r.config, '$.important') AS INTEGER)) AS n_important,
    min(try_cast(json_extract_string(r.config, '$.min_pathways') AS INTEGER)) AS min_pathways,
    max(s.n_pathways) AS n_pathways,
    max(r.created_at) AS updated_at
FROM results AS r
LEFT JOIN sizes AS s ON r.name = s.audit
WHERE r.kind = 'audit'
GROUP BY r.name
