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

-- Each of a token's first pathways brings its first occurrence.
occurrences AS (
    SELECT
        d.*,
        g.position,
        t.token
    FROM gradient_facts AS g
    INNER JOIN leading_tokens AS t ON g.token_id = t.token_id
    INNER JOIN drawn AS d ON g.sequence_key = d.sequence_key
    QUALIFY row_number() OVER (
        PARTITION BY t.token, d.pathway_key ORDER BY d.draw, seeded_draw($seed, d.sequence_id, g.position)
    ) = 1
)

SELECT * EXCLUDE (pathway_key, draw) FROM occurrences  -- noqa: AM07
QUALIFY row_number() OVER (PARTITION BY token ORDER BY draw) <= $per_token
UNION ALL BY NAME
SELECT * EXCLUDE (pathway_key, draw) FROM drawn
QUALIFY row_number() OVER (ORDER BY draw) <= $size;
