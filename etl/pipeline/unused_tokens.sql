-- Deletes the tokens that only deleted sequences held.
DELETE FROM token_facts
WHERE token_id NOT IN (
    SELECT g.token_id FROM gradient_facts AS g
    UNION
    SELECT s.source_id FROM triplet_facts AS s
    UNION
    SELECT t.target_id FROM triplet_facts AS t
);
