-- One gradient of an exported part.
SELECT
    $base + g.sequence_key AS sequence_key,
    t.token,
    g.gradient
FROM gradient_facts AS g
INNER JOIN uncopied AS u ON g.sequence_key = u.sequence_key
INNER JOIN token_facts AS t ON g.token_id = t.token_id
WHERE u.batch = $batch AND g.sequence_key BETWEEN $first AND $last;
