-- The verdict that a baseline gets in attention's place, on the same edges and the same draws.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column baseline: count (pathways that hold the pair), pmi (that count over what independent tokens would
--     give), uniform (equal attention within each sequence) or untrained (the same architecture, seeded).
-- column p_value: The larger p of the two nulls, as in verdicts.
-- column verdict: above chance, not above chance or too little data, as in verdicts.
-- column reason: Why there is no test, why it could not have succeeded, or why p and the ratio disagree.
-- column auroc: The chance that a confirmed edge of G′ weighs more than an unconfirmed one; ties count half.
-- column average_precision: Average precision of edge weight for confirmed edges. By chance it is near their
--     share of the edges.
-- column ratio: How many times the lift of other pairs a confirmed pair gets, as in verdicts.
-- column ratio_low: Lower end of the 95% interval of ratio.
-- column ratio_high: Its upper end.
SELECT
    r.name AS audit,
    f.expert,
    f.scoring AS baseline,
    f.p_value,
    f.verdict,
    f.reason,
    f.auroc,
    f.average_precision,
    f.ratio,
    f.ratio_low,
    f.ratio_high
FROM verdict_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.role = 'baseline' AND NOT f.consensus
