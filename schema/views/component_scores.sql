-- One component of G scored against one expert.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column component: Its number, from 1 for the one with most tokens.
-- column n_tokens: Its tokens.
-- column n_edges: Its edges.
-- column n_confirmed: Those of them that the expert confirmed.
-- column e: E over its edges.
-- column e_elsewhere: E over all the other edges of G, for scale.
SELECT
    r.name AS audit,
    f.expert,
    f.component,
    c.n_tokens,
    c.n_edges,
    f.n_confirmed,
    f.e,
    f.e_elsewhere
FROM component_score_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
INNER JOIN component_facts AS c ON f.result_id = c.result_id AND f.component = c.component
