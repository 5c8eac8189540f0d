-- One leave-one-out case: the document rerun with this one activation off and all others as logged.
-- rows: person-level
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column direction: forward, or backward for the second competition of a bidirectional model.
-- column document_id: The document, as in `documents`.
-- column position: The token's place in the document, from 0.
-- column module: The module's name in the study.
-- column tvd: The total variation distance (equation 5) between the intact and the ablated distribution: of
--     the document's label, or of this position's tag (under a CRF, the emission distribution).
-- column token: The token's text.
SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    a.direction,
    d.document_id,
    a.position,
    a.module,
    a.tvd,
    t.token
FROM activation_facts AS a
INNER JOIN ablation_documents AS d ON a.result_id = d.result_id AND a.document_key = d.document_key
INNER JOIN ablated_token_facts AS t
    ON a.result_id = t.result_id AND a.document_key = t.document_key AND a.position = t.position
WHERE a.active
