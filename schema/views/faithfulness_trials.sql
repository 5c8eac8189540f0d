-- One run of a sampled correct sequence with some edges masked or one token removed.
-- rows: person-level
-- column audit: The audit's name in the study.
-- column sequence_id: The sequence: a patient's history, or a document.
-- column pathway_id: The patient, or the document's author or group.
-- column position: The place of the token under test. NULL for edges.
-- column token: That token. NULL for edges.
-- column removed: `strongest edges`, `random edges` or `all edges`; `token` for the token under test, or
--     `random token` for another one in its stead.
-- column n_removed: How many edges or tokens.
-- column change: The output's TVD or, for a multi-label model, the distance in the target's probability.
-- column target_drop: The fall in the original target's probability.
SELECT
    r.name AS audit,
    s.sequence_id,
    s.pathway_id,
    p.position,
    p.token,
    t.removed,
    t.n_removed,
    t.change,
    t.target_drop
FROM trial_sample_facts AS p
INNER JOIN results AS r ON p.result_id = r.result_id
INNER JOIN trial_facts AS t ON p.sequence_key = t.sequence_key AND p.position IS NOT DISTINCT FROM t.position
INNER JOIN sequence_facts AS s ON p.sequence_key = s.sequence_key
