-- One undirected link on which an audit's panel of experts agrees by one rule.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column rule: union (any expert confirms), majority (more than half of those asked) or unanimous (all of
--     those asked).
-- column source: One end.
-- column target: The other end.
-- column n_confirming: Experts who confirmed it.
-- column n_asked: Experts in the panel, less those who were never asked about it.
SELECT
    r.name AS audit,
    f.rule,
    f.source,
    f.target,
    f.n_confirming,
    f.n_asked
FROM consensus_edge_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
