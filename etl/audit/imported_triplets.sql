-- One imported triplet, with keys for its text. In this order, sequences and sources take almost no space.
SELECT
    s.sequence_key,
    t.source_pos,
    a.token_id AS source_id,
    t.target_pos,
    b.token_id AS target_id,
    t.weight
FROM staged_triplets AS t
INNER JOIN sequence_facts AS s ON t.sequence_id = s.sequence_id
INNER JOIN token_facts AS a ON t.source = a.token
INNER JOIN token_facts AS b ON t.target = b.token
WHERE s.sequence_key >= $first_key
ORDER BY s.sequence_key, t.source_pos, source_id, t.target_pos;
