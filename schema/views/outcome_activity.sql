-- How often one module was active, over both directions, on the tokens of one outcome. A module that is
-- busier on false than on true positives is a suspect.
-- rows: aggregate
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column outcome: true positive, false positive, false negative or true negative: that of the token's span,
--     or in classification of its document.
-- column module: The module's name in the study.
-- column n_tokens: Tokens with that outcome.
-- column share: The share of them on which the module was active.
-- column mean_tvd: The mean TVD of those activations.
-- column n_pathways: Distinct pathways behind the row.
SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    t.outcome,
    a.module,
    count(*) FILTER (WHERE a.direction = 'forward') AS n_tokens,
    avg(cast(a.active AS INTEGER)) AS share,
    avg(a.tvd) AS mean_tvd,
    count(DISTINCT d.pathway_id) AS n_pathways
FROM activation_facts AS a
INNER JOIN ablation_documents AS d ON a.result_id = d.result_id AND a.document_key = d.document_key
INNER JOIN ablated_token_facts AS t
    ON a.result_id = t.result_id AND a.document_key = t.document_key AND a.position = t.position
GROUP BY ALL
