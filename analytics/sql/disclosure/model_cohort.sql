-- One pathway of the texts that a model is scored on afresh whenever they change, and the respects in which
-- it can differ between two cohorts. A model whose scores change only with its weights has no rows.
WITH parents AS (
    SELECT p.parent_id
    FROM parent_facts AS p
    INNER JOIN results AS r ON p.result_id = r.result_id
    WHERE r.kind = 'model' AND r.name = $name  -- noqa: RF02
)

SELECT
    d.pathway_id,
    '' AS membership,
    string_agg(d.content, ' ' ORDER BY d.content) AS inputs
FROM document_facts AS d
SEMI JOIN parents AS p ON d.result_id = p.parent_id
GROUP BY d.pathway_id;
