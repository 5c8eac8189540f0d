-- G′ scored against one consensus of the experts at one threshold.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column rule: union (any expert confirms), majority (more than half of those asked) or unanimous (all of
--     those asked).
-- column threshold: Only edges that weigh strictly more are kept.
-- column n_edges: Edges kept.
-- column w_in: Share of their weight on confirmed edges.
-- column w_out: Share on the rest.
-- column e: w_in minus w_out, from -1 to 1. NULL when n_asked is 0.
-- column n_asked: Those of n_edges that any expert was asked about, which alone count.
-- column share_asked: n_asked as a share of n_edges.
SELECT
    r.name AS audit,
    f.rule,
    f.threshold,
    f.n_edges,
    f.w_in,
    f.w_out,
    f.e,
    f.n_asked,
    f.n_asked / nullif(f.n_edges, 0) AS share_asked
FROM consensus_evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
