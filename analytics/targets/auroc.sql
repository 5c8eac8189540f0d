-- A single row: the AUROC of `probability` and of `baseline` in `scored`, comparing only within a label.
-- The variances are DeLong's, summed over pathways, since one may supply several rows.
WITH measured AS (
    SELECT
        pathway_id,
        label,
        is_case,
        unnest([TRUE, FALSE]) AS of_model,
        unnest([probability, baseline]) AS score,
        count_if(is_case) OVER (PARTITION BY label) AS n_cases,
        count_if(NOT is_case) OVER (PARTITION BY label) AS n_controls
    FROM scored
    QUALIFY n_cases > 0 AND n_controls > 0
),

placed AS (
    SELECT
        *,
        -- A row's middle rank among all, less that among its own kind, counts the other kind below it.
        rank() OVER (PARTITION BY of_model, label ORDER BY score)
        + count(*) OVER (PARTITION BY of_model, label, score) / 2
        - rank() OVER (PARTITION BY of_model, label, is_case ORDER BY score)
        - count(*) OVER (PARTITION BY of_model, label, is_case, score) / 2 AS below,
        if(is_case, below / n_controls, 1 - below / n_cases) AS won
    FROM measured
),

weighed AS (
    SELECT
        *,
        if(is_case, 1, n_cases / n_controls) / count_if(is_case) OVER (PARTITION BY of_model) AS share,
        share * (won - avg(won) OVER (PARTITION BY of_model, label, is_case)) AS influence
    FROM placed
),

pathways AS (
    SELECT
        bool_or(is_case) AS has_case,
        bool_or(NOT is_case) AS has_control,
        sum(share * won) FILTER (WHERE is_case AND of_model) AS model_part,
        sum(share * won) FILTER (WHERE is_case AND NOT of_model) AS baseline_part,
        sum(influence) FILTER (WHERE of_model) AS on_model,
        sum(if(of_model, influence, -influence)) AS on_gain
    FROM weighed
    GROUP BY pathway_id
)

SELECT
    coalesce(least(count_if(has_case), count_if(has_control)), 0) AS fewest,
    round(sum(model_part), 12) AS auroc,
    round(sum(baseline_part), 12) AS baseline_auroc,
    sum(on_model ** 2) AS variance,
    sum(on_gain ** 2) AS gain_variance
FROM pathways;
