-- One pathway of an ablation, and the respects in which it can differ between two cohorts.
SELECT
    f.pathway_id,
    '' AS membership,
    string_agg(DISTINCT f.content, ' ' ORDER BY f.content) AS inputs
FROM ablated_document_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE r.name = $name  -- noqa: RF02
GROUP BY f.pathway_id;
