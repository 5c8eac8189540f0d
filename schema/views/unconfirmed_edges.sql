-- One edge of G′ that an expert did not confirm: a fault of the model, or a link worth a second look.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column source: The token that attends.
-- column target: The token attended to.
-- column weight: Exact median attention over all occurrences of the pair.
-- column lift: The median of weight over the mean weight in its sequence. Uniform attention gives 1.
-- column n_pathways: Distinct pathways that hold the pair.
-- column answer: unrelated, never asked or not listed, as in judged_edges.
-- column rank: Its place by weight, from 1 for the strongest.
SELECT
    f.audit,
    f.expert,
    f.source,
    f.target,
    f.weight,
    f.lift,
    f.n_pathways,
    f.answer,
    row_number() OVER (
        PARTITION BY f.audit, f.expert ORDER BY f.weight DESC, f.source ASC, f.target ASC
    ) AS rank
FROM judged_edges AS f
WHERE f.answer <> 'confirmed'
