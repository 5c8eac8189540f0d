-- One entry of `graph`, a G of $audit, for which one pathway supplies half of the occurrences, or more.
-- Where `triplets` has marks, a pathway's first occurrence of a pair is the `counted` one, and is not read.
WITH repeats AS (
    SELECT
        source_id,
        target_id,
        count(*) AS n,
        max(cast(counted IS NOT NULL AS INTEGER)) AS unread
    FROM triplets
    WHERE counted IS NOT TRUE
    GROUP BY source_id, target_id, pathway_key
),

pairs AS (
    SELECT
        a.token AS source,
        b.token AS target,
        max(r.n) AS most,
        sum(r.n) AS total,
        max(r.unread) AS unread
    FROM repeats AS r
    INNER JOIN token_facts AS a ON r.source_id = a.token_id
    INNER JOIN token_facts AS b ON r.target_id = b.token_id
    GROUP BY a.token, b.token
)

SELECT
    cast($audit AS VARCHAR) AS audit,
    g.source,
    g.target,
    g.weight
FROM graph AS g
LEFT JOIN pairs AS p ON g.source = p.source AND g.target = p.target
WHERE g.n_pathways <= 2 OR 2 * (p.most + p.unread) >= p.total + p.unread * g.n_pathways;
