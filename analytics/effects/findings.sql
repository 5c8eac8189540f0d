-- One link of `fitted` with its finding. `miss` is how far the model is off, and the two p-values test the
-- data's effect against 0 and against the model's. Each is held to a false discovery rate (Benjamini and
-- Hochberg): among the links that the model says, and apart among all the rest, fitted or not.
WITH ranked AS (
    SELECT
        *,
        model_effect + miss AS data_effect,
        abs(model_effect) >= ln($says) AS said,
        p_zero <= $rate * cume_dist() OVER (PARTITION BY said ORDER BY p_zero) AS zero_under,
        p_model <= $rate * cume_dist() OVER (PARTITION BY said ORDER BY p_model) AS model_under
    FROM fitted
),

tested AS (
    SELECT
        * EXCLUDE (zero_under, model_under),
        p_zero <= max(p_zero) FILTER (WHERE zero_under) OVER (PARTITION BY said)
        AND abs(data_effect) >= ln($shows) AS shown,
        p_model <= max(p_model) FILTER (WHERE model_under) OVER (PARTITION BY said) AS differs
    FROM ranked
)

SELECT
    * EXCLUDE (miss, error, said, shown, differs),
    data_effect - 1.96 * error AS data_low,
    data_effect + 1.96 * error AS data_high,
    CASE
        WHEN NOT said THEN if(shown AND differs AND abs(data_effect) >= ln($says), 'missed', 'none')
        WHEN shown THEN if(sign(data_effect) = sign(model_effect), 'learned', 'reversed')
        WHEN differs AND sign(miss) <> sign(model_effect) THEN 'unsupported'
        ELSE 'unclear'
    END AS finding
FROM tested
ORDER BY target, source;
