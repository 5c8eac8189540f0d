-- How often one module was active. Over the modules of one direction, the shares add up to k.
-- rows: aggregate
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column direction: forward, or backward for the second competition of a bidirectional model.
-- column module: The module's name in the study.
-- column n_tokens: Tokens that it competed for.
-- column share: The share of them on which it was active.
-- column mean_selection: Its mean attention on the real input.
-- column n_pathways: Distinct pathways behind the row.
SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    a.direction,
    a.module,
    count(*) AS n_tokens,
    avg(cast(a.active AS INTEGER)) AS share,
    avg(a.selection) AS mean_selection,
    count(DISTINCT d.pathway_id) AS n_pathways
FROM activation_facts AS a
INNER JOIN ablation_documents AS d ON a.result_id = d.result_id AND a.document_key = d.document_key
GROUP BY ALL
