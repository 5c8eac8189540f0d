-- One link of `fitted` with its finding. `miss` is how far the model is off, and the two p-values test the
-- data's effect against 0 and against the model's. Each is held to a false discovery rate (Benjamini and
-- Hochberg): among the links that the model says, and apart among all the rest, fitted or not.
WITH sides AS (
    SELECT
        *,
        abs(model_effect) >= ln($says) AS said,
        model_effect + miss AS data_effect
    FROM fitted
),

ranked AS (
    SELECT
        *,
        coalesce(p_zero <= $rate * cume_dist() OVER (PARTITION BY said ORDER BY p_zero), FALSE) AS zero_under,
        coalesce(p_model <= $rate * cume_dist() OVER (PARTITION BY said ORDER BY p_model), FALSE)
            AS model_under
    FROM sides
),

tested AS (
    SELECT
        *,
        coalesce(p_zero <= max(p_zero) FILTER (WHERE zero_under) OVER (PARTITION BY said), FALSE)
        AND abs(data_effect) >= ln($shows) AS shown,
        coalesce(p_model <= max(p_model) FILTER (WHERE model_under) OVER (PARTITION BY said), FALSE)
            AS differs
    FROM ranked
)

SELECT
    t.source,
    t.target,
    t.reference,
    s.shortcut,
    t.n_pathways,
    t.n_smallest,
    t.n_both,
    t.pmi,
    t.p_zero,
    t.p_model,
    t.model_effect,
    t.data_effect,
    t.data_effect - 1.96 * t.error AS data_low,
    t.data_effect + 1.96 * t.error AS data_high,
    t.model_effect + t.screened AS screened,
    CASE
        WHEN NOT t.said THEN if(t.shown AND t.differs AND abs(t.data_effect) >= ln($says), 'missed', 'none')
        WHEN t.shown THEN if(sign(t.data_effect) = sign(t.model_effect), 'learned', 'reversed')
        WHEN t.differs AND sign(t.miss) <> sign(t.model_effect) THEN 'unsupported'
        ELSE 'unclear'
    END AS finding
FROM tested AS t
LEFT JOIN shortcuts AS s ON t.source = s.source
ORDER BY t.target, t.source;
