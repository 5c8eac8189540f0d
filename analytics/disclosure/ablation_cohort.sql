-- One document of an ablation: among all of them, and again in the split that it is reported under.
SELECT
    'scored' AS respect,
    unnest([cast(f.k AS VARCHAR), concat(f.k, f.split)]) AS part,
    f.pathway_id,
    f.content
FROM ablated_document_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE r.name = $name;  -- noqa: RF02
