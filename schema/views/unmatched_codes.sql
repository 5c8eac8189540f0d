-- One code of an expert that matches no token of the audit: it is misspelt, absent from the cohort, or in
-- fewer than min_pathways pathways. The three are not told apart.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column code: The code, normalised as the dataset's are.
-- column n_pairs: The expert's pairs that name it.
WITH named AS (
    SELECT
        result_id,
        expert,
        unnest([source, target]) AS code
    FROM expert_pair_facts
)

SELECT
    r.name AS audit,
    f.expert,
    f.code,
    count(*) AS n_pairs
FROM named AS f
INNER JOIN results AS r ON f.result_id = r.result_id
LEFT JOIN audit_tokens AS k ON r.name = k.audit AND f.code = k.token
WHERE k.token IS NULL
GROUP BY ALL
