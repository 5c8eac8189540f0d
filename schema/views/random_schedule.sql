-- The control: each document rerun with k modules drawn at random for each token. If little changes, the
-- logged schedule explains little.
-- rows: aggregate
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column mean_tvd: The mean over documents of the TVD between the two runs.
-- column f1: F1 with the model's own schedule.
-- column random_f1: F1 with the random one.
-- column delta_f1: random_f1 minus f1.
-- column n_documents: Documents that were run.
-- column n_pathways: Distinct pathways behind the row.
SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    avg(f.random_tvd) AS mean_tvd,
    2 * sum(f.tp) / nullif(sum(2 * f.tp + f.fp + f.fn), 0) AS f1,
    2 * sum(f.random_tp) / nullif(sum(2 * f.random_tp + f.random_fp + f.random_fn), 0) AS random_f1,
    random_f1 - f1 AS delta_f1,  -- noqa: RF02
    count(*) AS n_documents,
    count(DISTINCT d.pathway_id) AS n_pathways
FROM ablated_document_facts AS f
INNER JOIN ablation_documents AS d ON f.result_id = d.result_id AND f.document_key = d.document_key
GROUP BY d.ablation, d.model, d.k, d.split
