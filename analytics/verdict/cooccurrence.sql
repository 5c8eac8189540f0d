-- One edge of G′: the pathways that hold both of its tokens, over the number that independence would give.
-- PMI is the logarithm of this ratio. The ratio ranks edges alike and is never negative, as E requires.
WITH held AS (
    SELECT
        pathway_key,
        source_id AS token_id
    FROM scored_triplets
    UNION
    SELECT
        pathway_key,
        target_id AS token_id
    FROM scored_triplets
),

tokens AS (
    SELECT
        token_id,
        count(*) AS n_pathways
    FROM held
    GROUP BY token_id
),

cohort AS (
    SELECT count(DISTINCT pathway_key) AS n_pathways FROM sequence_means
)

SELECT e.n_pathways * c.n_pathways / (a.n_pathways * b.n_pathways) AS ratio
FROM edge_ids AS e
INNER JOIN tokens AS a ON e.source_id = a.token_id
INNER JOIN tokens AS b ON e.target_id = b.token_id
CROSS JOIN cohort AS c
ORDER BY e.edge;
