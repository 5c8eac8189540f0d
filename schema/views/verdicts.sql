-- Whether attention favours the edges that one expert confirmed more than chance would. With too little data,
-- every figure but the counts is NULL.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column best_threshold: The threshold at which the E curve is highest while at least 10 edges remain; the
--     lowest, if several tie.
-- column e: E at best_threshold. It describes the curve; the test is on lift.
-- column p_value: The larger of p_rewired and p_shuffled.
-- column verdict: above chance (p_value under 0.05), not above chance, or too little data.
-- column beats_cooccurrence: Whether the 95% interval of attention's AUROC minus that of the better of pair
--     count and PMI lies above zero.
-- column reason: Why there is no test, why it could not have succeeded, or why to doubt it. Otherwise NULL.
-- column n_edges: Edges of G′.
-- column n_confirmed: Those of them that are confirmed.
-- column p_rewired: p against 999 rewirings of the expert's graph that keep each token's number of links.
-- column p_shuffled: p against 999 shuffles of lift among edges that occur in about as many pathways.
-- column p_within: A check on a verdict of above chance, and otherwise NULL: p against 999 rewirings that
--     move links only among the edges of G′. From 0.05 up, hubs and co-occurrence together could explain it.
-- column e_low: Lower end of the 95% interval of e, from resampling pathways.
-- column e_high: Its upper end.
-- column auroc: The chance that a confirmed edge of G′ weighs more than an unconfirmed one; ties count half.
-- column auroc_low: Lower end of the 95% interval of auroc, from resampling pathways.
-- column auroc_high: Its upper end.
-- column average_precision: Average precision of edge weight for confirmed edges. By chance it is near their
--     share of the edges.
-- column average_precision_low: Lower end of the 95% interval of average_precision, from resampling pathways.
-- column average_precision_high: Its upper end.
-- column rival: count or pmi, whichever has the higher AUROC.
-- column auroc_gain: Attention's AUROC minus the rival's.
-- column auroc_gain_low: Lower end of the 95% interval of auroc_gain, from resampling pathways.
-- column auroc_gain_high: Its upper end.
SELECT
    r.name AS audit,
    f.expert,
    f.best_threshold,
    f.e,
    f.p_value,
    f.verdict,
    f.beats_cooccurrence,
    f.reason,
    f.n_edges,
    f.n_confirmed,
    f.p_rewired,
    f.p_shuffled,
    f.p_within,
    f.e_low,
    f.e_high,
    f.auroc,
    f.auroc_low,
    f.auroc_high,
    f.average_precision,
    f.average_precision_low,
    f.average_precision_high,
    f.rival,
    f.auroc_gain,
    f.auroc_gain_low,
    f.auroc_gain_high
FROM verdict_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.role = 'attention' AND NOT f.consensus
