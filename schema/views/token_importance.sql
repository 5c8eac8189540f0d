-- One token that occurs in at least min_pathways pathways.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column token: The token.
-- column gradient: Exact median gradient over all its occurrences.
-- column n_pathways: Distinct pathways that hold it.
-- column rank: Its place by gradient, from 1. Ties go by token text.
-- column important: Whether it is among the g highest.
SELECT
    r.name AS audit,
    f.token,
    f.gradient,
    f.n_pathways,
    f.rank,
    f.important
FROM importance_facts AS f
INNER JOIN results AS r ON f.result_id = r.result_id
