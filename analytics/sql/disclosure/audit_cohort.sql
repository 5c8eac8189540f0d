-- One pathway of an audit. Each further column is a respect in which it can differ between two cohorts, and
-- is NULL where it has no part in that. Imported sequences have no `content`, so their rows are hashed.
WITH members AS (
    SELECT s.*
    FROM sequence_facts AS s
    INNER JOIN member_facts AS m ON s.sequence_key = m.sequence_key
    INNER JOIN results AS r ON m.result_id = r.result_id
    WHERE r.kind = 'audit' AND r.name = $name  -- noqa: RF02
),

hashed AS (
    SELECT
        token_id,
        hash(token) AS token
    FROM token_facts
),

imported_rows AS (
    SELECT
        f.sequence_key,
        hash(a.token, b.token) AS tokens,
        f.weight
    FROM triplet_facts AS f
    SEMI JOIN members AS m ON f.sequence_key = m.sequence_key AND m.content IS NULL
    INNER JOIN hashed AS a ON f.source_id = a.token_id
    INNER JOIN hashed AS b ON f.target_id = b.token_id
    UNION ALL
    SELECT
        f.sequence_key,
        a.token AS tokens,
        f.gradient AS weight
    FROM gradient_facts AS f
    SEMI JOIN members AS m ON f.sequence_key = m.sequence_key AND m.content IS NULL
    INNER JOIN hashed AS a ON f.token_id = a.token_id
),

imported AS (
    SELECT
        sequence_key,
        cast(sum(hash(tokens)) AS VARCHAR) AS content,
        sum(hash(hash(tokens, weight))) AS weights
    FROM imported_rows
    GROUP BY sequence_key
)

SELECT
    m.pathway_id,
    '' AS membership,
    max('') FILTER (WHERE m.correct) AS correctness,
    string_agg(coalesce(m.content, i.content), ' ' ORDER BY m.content, i.content) AS inputs,
    string_agg(m.content, ' ' ORDER BY m.content) FILTER (WHERE m.correct) AS correct_inputs,
    cast(sum(i.weights) AS VARCHAR) AS weights
FROM members AS m
LEFT JOIN imported AS i ON m.sequence_key = i.sequence_key
GROUP BY m.pathway_id;
