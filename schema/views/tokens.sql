-- One token that passed the pathway filter of any audit. `token` is unique, so a BI tool can relate any
-- token, source or target column to it. Where datasets give it different meanings, " / " stands between them.
-- rows: aggregate
-- key: token
-- column token: The token.
-- column label: Its name in ICD, or in the source. NULL for words and imported tokens.
-- column chapter: The title of its ICD chapter.
WITH named AS (
    SELECT
        token,
        label,
        chapter
    FROM token_importance
    UNION ALL BY NAME
    SELECT unnest([source, target]) AS token FROM global_attention
)

SELECT
    token,
    string_agg(DISTINCT label, ' / ' ORDER BY label) AS label,
    string_agg(DISTINCT chapter, ' / ' ORDER BY chapter) AS chapter
FROM named
GROUP BY token
