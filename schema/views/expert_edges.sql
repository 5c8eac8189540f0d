-- One direction of a link that an expert confirmed. Each link stands both ways, so a join on source and
-- target finds every edge that it confirms. To count links, use expert_pairs.
-- rows: aggregate
-- key: audit expert source target
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column source: One end.
-- column target: The other end.
-- column weight: The expert's weight; 1 if none was given.
SELECT DISTINCT
    r.name AS audit,
    f.expert,
    unnest([f.source, f.target]) AS source,
    unnest([f.target, f.source]) AS target,
    f.weight
FROM expert_pair_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE r.kind = 'audit' AND f.weight > 0
