-- One stored sequence of one of $audits.
SELECT sequence_key
FROM sequence_facts
WHERE list_contains(cast($audits AS VARCHAR[]), audit);
