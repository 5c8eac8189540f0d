-- One module on one token of the given documents, and the directions in which it was active.
SELECT
    document_id,
    k,
    position,
    token,
    module,
    coalesce(list(direction) FILTER (WHERE active), []) AS active_in,
    count(*) > 1 AS bidirectional
FROM module_activations
WHERE ablation = $ablation AND list_contains($documents, document_id)
GROUP BY document_id, k, position, token, module
ORDER BY position, module
