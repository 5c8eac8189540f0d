-- How often one module was active on the tokens that one gazetteer matches, and on the others. Where module
-- and gazetteer are the same, it shows whether the gazetteer is heard when it has something to say.
-- rows: aggregate
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column gazetteer: The gazetteer module whose matches are meant.
-- column module: The module whose activity is counted, over both directions.
-- column n_hits: Tokens that lie in a match.
-- column share_on_hits: The share of those on which the module was active. NULL with no match.
-- column share_elsewhere: The share of the other tokens on which it was active.
-- column hits_among_active: The share of its activations that fell on a match.
-- column n_pathways: Distinct pathways that have a match.
SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    a.module AS gazetteer,
    b.module,
    count(*) FILTER (WHERE a.hit AND a.direction = 'forward') AS n_hits,
    count_if(b.active AND a.hit) / nullif(count_if(a.hit), 0) AS share_on_hits,
    count_if(b.active AND NOT a.hit) / nullif(count_if(NOT a.hit), 0) AS share_elsewhere,
    count_if(b.active AND a.hit) / nullif(count_if(b.active), 0) AS hits_among_active,
    count(DISTINCT d.pathway_id) FILTER (WHERE a.hit) AS n_pathways
FROM activation_facts AS a
INNER JOIN activation_facts AS b
    ON
        a.result_id = b.result_id AND a.document_key = b.document_key
        AND a.direction = b.direction AND a.position = b.position
INNER JOIN ablation_documents AS d ON a.result_id = d.result_id AND a.document_key = d.document_key
WHERE a.hit IS NOT NULL
GROUP BY ALL
