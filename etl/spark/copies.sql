-- One sequence of a shared Parquet part, with its key there and in the warehouse.
-- A part is left out whole if the warehouse no longer holds one of its sequences.
SELECT
    p.part,
    p.sequence_key AS copy_key,
    s.sequence_key
FROM part_sequences AS p
LEFT JOIN sequence_facts AS s
    ON
        p.audit = s.audit AND p.capture = s.capture AND p.sequence_id = s.sequence_id
        AND p.pathway_id = s.pathway_id AND p.content IS NOT DISTINCT FROM s.content
QUALIFY bool_and(s.sequence_key IS NOT NULL) OVER (PARTITION BY p.part);
