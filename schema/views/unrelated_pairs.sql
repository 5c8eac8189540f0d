-- One pair that an expert judged unrelated, stated once with the lesser token as source.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column source: One end.
-- column target: The other end.
SELECT
    r.name AS audit,
    f.expert,
    f.source,
    f.target
FROM expert_pair_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
WHERE f.weight = 0
