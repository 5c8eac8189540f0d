-- One correct sequence of the result $sequences that no shared part holds, and the part that it will go in.
SELECT
    s.sequence_key,
    s.audit,
    s.capture,
    s.sequence_id,
    s.pathway_id,
    s.content,
    (row_number() OVER (ORDER BY s.sequence_key) - 1) // $part_sequences AS batch
FROM sequence_facts AS s
INNER JOIN member_facts AS m ON s.sequence_key = m.sequence_key
ANTI JOIN copies AS c ON s.sequence_key = c.sequence_key
WHERE m.result_id = $sequences AND s.audited
ORDER BY s.sequence_key;
