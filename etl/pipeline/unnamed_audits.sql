-- One audit that is not among $named, and whose sequences were imported or may no longer be in their dataset.
SELECT DISTINCT s.audit
FROM sequence_facts AS s
LEFT JOIN results AS r ON r.kind = 'audit' AND s.audit = r.name AND r.stage = 'inference'
WHERE NOT list_contains(cast($named AS VARCHAR[]), s.audit) AND coalesce(r.fingerprint, '') = ''
ORDER BY s.audit;
