-- One gold or predicted span in a document of an ablation. A true positive has a row of each kind.
-- rows: person-level
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column document_id: The document, as in `documents`.
-- column kind: gold or predicted.
-- column start_char: Where it begins in the document's text, in characters from 0.
-- column end_char: Where it ends: the first character after it.
-- column first_position: The first token that it touches. NULL if it touches none.
-- column last_position: The last token that it touches.
-- column label: Its type.
-- column outcome: true positive where both kinds agree in bounds and type; else false positive or false
--     negative.
WITH placed AS (
    SELECT
        s.result_id,
        s.document_key,
        s.predicted,
        s.start_char,
        s.end_char,
        s.label,
        min(t.position) AS first_position,
        max(t.position) AS last_position
    FROM ablated_span_facts AS s
    LEFT JOIN ablated_token_facts AS t
        ON
            s.result_id = t.result_id AND s.document_key = t.document_key
            AND s.start_char < t.end_char AND s.end_char > t.start_char
    GROUP BY ALL
)

SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    d.document_id,
    CASE WHEN s.predicted THEN 'predicted' ELSE 'gold' END AS kind,
    s.start_char,
    s.end_char,
    s.first_position,
    s.last_position,
    s.label,
    CASE
        WHEN count(*) OVER same_span = 2 THEN 'true positive'
        WHEN s.predicted THEN 'false positive'
        ELSE 'false negative'
    END AS outcome
FROM placed AS s
INNER JOIN ablation_documents AS d ON s.result_id = d.result_id AND s.document_key = d.document_key
WINDOW same_span AS (PARTITION BY s.result_id, s.document_key, s.start_char, s.end_char, s.label)
