-- One token of $audit for which one pathway supplies half of the gradients, or more.
WITH held AS (
    SELECT
        token,
        count(*) AS n
    FROM token_gradients
    WHERE audit = $audit
    GROUP BY token, pathway_id
)

SELECT
    cast($audit AS VARCHAR) AS audit,
    token
FROM held
GROUP BY token
HAVING 2 * max(n) >= sum(n);
