-- G′ scored against one expert at one threshold.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column expert: The expert's name in the study.
-- column threshold: Only edges that weigh strictly more are kept.
-- column n_edges: Edges kept.
-- column w_in: Share of their weight on edges that the expert confirmed.
-- column w_out: Share on the rest.
-- column e: w_in minus w_out, from -1 to 1. NULL when no edge is left.
SELECT
    r.name AS audit,
    f.expert,
    f.threshold,
    f.n_edges,
    f.w_in,
    f.w_out,
    f.e
FROM evaluation_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
