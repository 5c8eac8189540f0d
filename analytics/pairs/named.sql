-- One ordered pair of `pairs`, with the text of its two tokens.
SELECT
    p.source_id,
    p.target_id,
    a.token AS source,
    b.token AS target,
    p.weight,
    p.n_pathways
FROM pairs AS p
INNER JOIN token_facts AS a ON p.source_id = a.token_id
INNER JOIN token_facts AS b ON p.target_id = b.token_id;
