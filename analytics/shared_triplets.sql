-- One row of `own`, which is audit_triplets.sql, from a pathway that the result $other has audited too.
SELECT t.*  -- noqa: AM04
FROM own AS t
INNER JOIN sequence_facts AS s ON t.sequence_key = s.sequence_key
WHERE s.pathway_id IN (
    SELECT o.pathway_id FROM sequence_facts AS o
    INNER JOIN member_facts AS m ON o.sequence_key = m.sequence_key
    WHERE m.result_id = $other AND o.audited
);
