-- The verdict against one consensus of the experts.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column rule: union (any expert confirms), majority (more than half of those asked) or unanimous (all of
--     those asked).
-- column best_threshold: The threshold at which the E curve is highest while at least 10 edges remain; the
--     lowest, if several tie.
-- column e: E at best_threshold.
-- column p_value: The larger p of the two nulls, as in verdicts.
-- column verdict: above chance, not above chance or too little data, as in verdicts.
-- column beats_cooccurrence: Whether it does better than counting, as in verdicts.
-- column reason: Why there is no test, why it could not have succeeded, or why p and the ratio disagree.
-- column n_edges: Edges of G′.
-- column n_confirmed: Edges that are confirmed.
-- column auroc: The chance that a confirmed edge of G′ weighs more than an unconfirmed one; ties count half.
-- column average_precision: Average precision of edge weight for confirmed edges. By chance it is near their
--     share of the edges.
-- column ratio: How many times the lift of other pairs a confirmed pair gets, as in verdicts.
-- column ratio_low: Lower end of the 95% interval of ratio.
-- column ratio_high: Its upper end.
-- column n_asked: Those of n_edges that any expert was asked about, which alone count.
-- column share_asked: n_asked as a share of n_edges.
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
    f.average_precision,
    f.ratio,
    f.ratio_low,
    f.ratio_high,
    f.n_asked,
    f.n_asked / nullif(f.n_edges, 0) AS share_asked
FROM verdict_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.role = 'attention' AND f.consensus
