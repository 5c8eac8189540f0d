-- The cases or the controls of the whole cohort, or of one subgroup: how many, and the share that raise the
-- alarm. `n_effective` is the number of independent rows that would give as sure a share.
WITH pathways AS (
    SELECT
        attribute,
        known,
        is_case,
        count(*) AS n,
        count_if(alarm) AS hits,
        sum(count_if(alarm)) OVER alike / sum(count(*)) OVER alike AS rate
    FROM placed
    GROUP BY attribute, known, is_case, pathway_id
    WINDOW alike AS (PARTITION BY attribute, known, is_case)
    QUALIFY attribute IS NULL OR count(known) OVER (PARTITION BY attribute) > 0
)

SELECT
    attribute,
    if(attribute IS NULL, NULL, coalesce(known, 'unknown')) AS subgroup,
    is_case,
    rate,
    count(*) AS n_pathways,
    cast(sum(n) AS BIGINT) AS n_rows,
    cast(sum(hits) AS BIGINT) AS n_hits,
    if(
        rate IN (0, 1), count(*), least(sum(n), rate * (1 - rate) * sum(n) ** 2 / sum((hits - rate * n) ** 2))
    ) AS n_effective
FROM pathways
GROUP BY attribute, known, is_case, rate;
