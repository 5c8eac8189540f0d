-- How often two modules were active on the same token, in the same direction. Each pair stands in both
-- orders.
-- rows: aggregate
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column module: The module's name in the study.
-- column other: The second module.
-- column share: The share of all tokens on which both were active.
-- column share_given_module: The share of the first module's activations at which the other was active too.
-- column jaccard: Tokens on which both were active, over those on which either was.
-- column n_pathways: Distinct pathways behind the row.
SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    a.module,
    b.module AS other,
    count_if(a.active AND b.active) / count(*) AS share,
    count_if(a.active AND b.active) / nullif(count_if(a.active), 0) AS share_given_module,
    count_if(a.active AND b.active) / nullif(count_if(a.active OR b.active), 0) AS jaccard,
    count(DISTINCT d.pathway_id) AS n_pathways
FROM activation_facts AS a
INNER JOIN activation_facts AS b
    ON
        a.result_id = b.result_id AND a.document_key = b.document_key
        AND a.direction = b.direction AND a.position = b.position
INNER JOIN ablation_documents AS d ON a.result_id = d.result_id AND a.document_key = d.document_key
WHERE a.module <> b.module
GROUP BY ALL
