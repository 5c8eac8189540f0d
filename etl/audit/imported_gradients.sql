-- One imported gradient, with keys for its text.
SELECT
    s.sequence_key,
    g.position,
    t.token_id,
    g.gradient
FROM staged_gradients AS g
INNER JOIN sequence_facts AS s ON g.sequence_id = s.sequence_id
INNER JOIN token_facts AS t ON g.token = t.token
WHERE s.sequence_key >= $first_key
ORDER BY s.sequence_key, g.position;
