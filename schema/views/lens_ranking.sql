-- One way of reading attention, tested against one expert on the edges of G′. The audit's own is among them.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column lens: attention (the audit's own), layer 0, layer 0 head 3, rollout, attention x gradient layer 0,
--     mean or quantile 0.9.
-- column layer: Its layer, from 0, if its name has one.
-- column head: Its head, from 0, if it is a single head.
-- column rank: Its place from 1, by p_corrected and then z.
-- column z: Standard deviations by which its best cut exceeds chance, under the less favourable null.
-- column p_value: Its p as if it were the only lens tried.
-- column p_corrected: Its p against the best of all the lenses in each draw, which pays for trying them.
-- column verdict: As in verdicts, but by p_corrected.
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
    f.scoring AS lens,
    try_cast(regexp_extract(f.scoring, 'layer (\d+)', 1) AS INTEGER) AS layer,
    try_cast(regexp_extract(f.scoring, 'head (\d+)', 1) AS INTEGER) AS head,
    row_number() OVER (
        PARTITION BY r.name, f.expert ORDER BY f.p_corrected ASC NULLS LAST, f.z DESC, f.scoring ASC
    ) AS rank,
    f.z,
    f.p_value,
    f.p_corrected,
    CASE
        WHEN f.p_corrected IS NULL THEN f.verdict
        WHEN f.p_corrected < 0.05 AND f.large THEN 'above chance'
        ELSE 'not above chance'
    END AS verdict,
    f.reason,
    f.auroc,
    f.average_precision,
    f.ratio,
    f.ratio_low,
    f.ratio_high
FROM verdict_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.role <> 'baseline' AND NOT f.consensus
