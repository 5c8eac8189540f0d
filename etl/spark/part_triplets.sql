-- One triplet of an exported part.
SELECT
    $base + t.sequence_key AS sequence_key,
    a.token AS source,
    b.token AS target,
    t.weight,
    t.counted
FROM triplet_facts AS t
INNER JOIN uncopied AS u ON t.sequence_key = u.sequence_key
INNER JOIN token_facts AS a ON t.source_id = a.token_id
INNER JOIN token_facts AS b ON t.target_id = b.token_id
WHERE u.batch = $batch AND t.sequence_key BETWEEN $first AND $last;
