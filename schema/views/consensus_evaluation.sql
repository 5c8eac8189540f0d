-- G′ scored against one consensus of the experts at one threshold.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column rule: union (any expert confirms), majority (more than half of those asked) or unanimous (all of
--     those asked).
-- column threshold: Only edges that weigh strictly more are kept.
-- column n_edges: Edges kept.
-- column w_in: Share of their weight on confirmed edges.
-- column w_out: Share on the rest.
-- column e: w_in minus w_out, from -1 to 1. NULL when no edge is left.
SELECT
    r.name AS audit,
    f.rule,
    f.threshold,
    f.n_edges,
    f.w_in,
    f.w_out,
    f.e
FROM consensus_evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
