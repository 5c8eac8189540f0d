-- One pathway of an ablation, and the respects in which it can differ between two cohorts.
SELECT
    f.pathway_id,
    '' AS membership,
    cast(list_sort(list(DISTINCT f.content)) AS VARCHAR) AS inputs
FROM ablated_document_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE r.name = $name
GROUP BY f.pathway_id;
