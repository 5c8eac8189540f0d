-- One sequence of this batch of an import, with its key and its pathway.
SELECT
    s.sequence_id,
    s.pathway_id,
    s.sequence_key
FROM sequence_facts AS s
SEMI JOIN batch AS b ON s.sequence_id = b.sequence_id
WHERE s.sequence_key >= $first_key;
