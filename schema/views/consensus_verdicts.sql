-- The verdict against one consensus of the experts.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column rule: union (any expert confirms), majority (more than half of those asked) or unanimous (all of
--     those asked).
-- column best_threshold: The threshold at which the E curve is highest while at least 10 edges remain; the
--     lowest, if several tie.
-- column e: E at best_threshold.
-- column p_value: The larger p of the two nulls, as in verdicts.
-- column verdict: above chance (p_value under 0.05), not above chance, or too little data.
-- column beats_cooccurrence: Whether the 95% interval of attention's AUROC minus that of the better of pair
--     count and PMI lies above zero.
-- column reason: Why there is no test, why it could not have succeeded, or why to doubt it. Otherwise NULL.
-- column n_edges: Edges of G′.
-- column n_confirmed: Those of them that are confirmed.
-- column auroc: The chance that a confirmed edge of G′ weighs more than an unconfirmed one; ties count half.
-- column average_precision: Average precision of edge weight for confirmed edges. By chance it is near their
--     share of the edges.
SELECT
    r.name AS audit,
    f.expert AS rule,
    f.best_threshold,
    f.e,
    f.p_value,
    f.verdict,
    f.beats_cooccurrence,
    f.reason,
    f.n_edges,
    f.n_confirmed,
    f.auroc,
    f.average_precision
FROM verdict_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.role = 'attention' AND f.consensus
