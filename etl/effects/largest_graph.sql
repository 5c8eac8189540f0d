-- The largest graph of attention among $audits, of those that are of these very weights.
SELECT
    r.result_id,
    r.fingerprint
FROM results AS r
INNER JOIN global_edge_facts AS g ON r.result_id = g.result_id
SEMI JOIN results AS i ON r.kind = i.kind AND r.name = i.name AND i.weights_hash = $weights
WHERE r.kind = 'audit' AND list_contains(cast($audits AS VARCHAR[]), r.name) AND r.fingerprint <> ''
GROUP BY r.result_id, r.fingerprint, r.name
ORDER BY count(*) DESC, r.name ASC
LIMIT 1;
