-- One point of the E curve of attention or a baseline, against one expert or one consensus. A baseline keeps
-- as many of its strongest edges as attention does at that threshold.
-- rows: aggregate
-- key: audit expert consensus scoring threshold
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study. For a consensus, its rule: union (any expert confirms),
--     majority (more than half of those asked) or unanimous (all of those asked).
-- column consensus: Whether it is a consensus of the panel, against which only attention is tested.
-- column scoring: attention, or a baseline as in scoring_verdicts.
-- column threshold: Attention's threshold, as in evaluation.
-- column n_asked: Edges kept that were asked about. More than attention's where a baseline ties at the cut.
-- column e: E, by the scoring's weights. NULL when n_asked is 0.
SELECT
    r.name AS audit,
    f.*
FROM evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
