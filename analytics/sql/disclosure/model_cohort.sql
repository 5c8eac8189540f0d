-- One pathway of the texts that a model is scored on afresh whenever they change, and the respects in which it
-- can differ between two cohorts. A model whose scores change only with its weights has no rows.
SELECT
    d.pathway_id,
    '' AS membership,
    cast(list_sort(list(d.content)) AS VARCHAR) AS inputs
FROM document_facts AS d
WHERE d.result_id IN (
    SELECT p.parent_id
    FROM parent_facts AS p
    INNER JOIN results AS r ON p.result_id = r.result_id
    WHERE r.kind = 'model' AND r.name = $name
)
GROUP BY d.pathway_id;
