-- E for a baseline's strongest edges, as many as attention keeps at one threshold. Only those that the expert
-- was asked about count.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column baseline: count (pathways that hold the pair), pmi (that count over what independent tokens would
--     give), uniform (equal attention within each sequence) or untrained (the same architecture, seeded).
-- column threshold: Attention's threshold, as in evaluation.
-- column n_edges: Edges kept. More than attention's where the baseline ties at the cut.
-- column e: E, by the baseline's weights. NULL when no edge is left.
SELECT
    r.name AS audit,
    f.expert,
    f.baseline,
    f.threshold,
    f.n_edges,
    f.e
FROM baseline_evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
