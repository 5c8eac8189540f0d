-- One sequence that this batch of an import brings for the first time, under the first pathway named for it.
SELECT
    $audit AS audit,
    $capture AS capture,
    b.sequence_id,
    arg_min(b.pathway_id, b.first_row) AS pathway_id,
    TRUE AS in_top_k,
    TRUE AS correct,
    row_number() OVER (ORDER BY min(b.first_row))
    + (SELECT coalesce(max(k.sequence_key), 0) FROM sequence_facts AS k) AS sequence_key
FROM batch AS b
ANTI JOIN sequence_facts AS s ON s.sequence_key >= $first_key AND b.sequence_id = s.sequence_id
GROUP BY b.sequence_id;
