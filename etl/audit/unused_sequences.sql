-- One stored sequence of an audit that none of its results lists.
SELECT s.sequence_key
FROM sequence_facts AS s
ANTI JOIN member_facts AS m ON s.sequence_key = m.sequence_key
WHERE s.audit = $audit;
