-- One thing to test: an audited sequence's edges (no position), or one occurrence of a token.
-- Tokens are taken in order of median gradient, a few pathways each. So the sample does not depend on g,
-- and yet holds the important tokens, which are often too rare for a sample of sequences to meet.
WITH drawn AS (
    SELECT
        s.sequence_key,
        s.sequence_id,
        s.target,
        m.pathway_key,
        seeded_draw($seed, 'faithfulness', s.sequence_id) AS draw
    FROM member_facts AS m
    INNER JOIN sequence_facts AS s ON m.sequence_key = s.sequence_key
    WHERE m.result_id = $sequences AND s.audited
),

leading_tokens AS (
    SELECT t.* FROM token_median_facts AS f
    INNER JOIN token_facts AS t ON f.token = t.token
    WHERE f.result_id = $graph
    ORDER BY f.gradient DESC, f.token ASC
    LIMIT $n_tokens
),

-- Each of a token's first pathways brings one sequence, and in it one occurrence.
holders AS (
    SELECT
        g.token_id,
        min_by(d.sequence_key, d.draw) AS sequence_key,
        min(d.draw) AS draw
    FROM gradient_facts AS g
    SEMI JOIN leading_tokens AS t ON g.token_id = t.token_id
    INNER JOIN drawn AS d ON g.sequence_key = d.sequence_key
    GROUP BY g.token_id, d.pathway_key
),

first_holders AS (
    SELECT
        token_id,
        unnest(min_by(sequence_key, draw, $per_token)) AS sequence_key
    FROM holders
    GROUP BY token_id
)

SELECT  -- noqa: AM07
    d.* EXCLUDE (pathway_key, draw),
    min_by(g.position, seeded_draw($seed, d.sequence_id, g.position)) AS position,
    t.token
FROM first_holders AS h
INNER JOIN gradient_facts AS g ON h.token_id = g.token_id AND h.sequence_key = g.sequence_key
INNER JOIN leading_tokens AS t ON h.token_id = t.token_id
INNER JOIN drawn AS d ON h.sequence_key = d.sequence_key
GROUP BY ALL
UNION ALL BY NAME
SELECT * EXCLUDE (pathway_key, draw) FROM drawn
QUALIFY row_number() OVER (ORDER BY draw) <= $size;
