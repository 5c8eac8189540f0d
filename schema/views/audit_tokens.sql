-- One token that passed an audit's pathway filter, with what it stands for in that audit's dataset.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column token: The token.
-- column label: Its name in ICD, or in the source. NULL for words and imported tokens.
-- column chapter: The title of its ICD chapter.
WITH passed AS (
    SELECT
        audit,
        token
    FROM token_importance
    UNION
    SELECT
        audit,
        unnest([source, target]) AS token
    FROM global_attention
)

SELECT
    p.audit,
    p.token,
    c.label,
    c.chapter
FROM passed AS p
INNER JOIN audits AS a ON p.audit = a.audit
LEFT JOIN codes AS c ON a.dataset = c.dataset AND p.token = c.code
