-- A single row on the audit $audit: its settings, the result that lists its sequences, and its audited
-- pathways.
SELECT
    a.model,
    a.dataset,
    a.targets,
    a.min_pathways,
    r.result_id AS sequences,
    coalesce(list(DISTINCT s.pathway_id) FILTER (WHERE s.audited), []) AS pathways
FROM audits AS a
INNER JOIN results AS r ON r.kind = 'audit' AND a.audit = r.name AND r.stage IN ('inference', 'import')
LEFT JOIN member_facts AS m ON r.result_id = m.result_id
LEFT JOIN sequence_facts AS s ON m.sequence_key = s.sequence_key
WHERE a.audit = $audit
GROUP BY ALL;
