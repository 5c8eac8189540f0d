-- One token of a component of G.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column component: Its number, from 1 for the one with most tokens.
-- column token: The token.
SELECT
    r.name AS audit,
    f.component,
    f.token
FROM component_token_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
