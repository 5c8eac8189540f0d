-- One undirected link that an expert confirmed, stated once with the lesser token as source.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column source: One end.
-- column target: The other end.
-- column weight: The expert's weight; 1 if none was given.
SELECT
    r.name AS audit,
    f.expert,
    f.source,
    f.target,
    f.weight
FROM expert_pair_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.weight > 0
