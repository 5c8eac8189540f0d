-- One span or label in a document of an ablation that is right, or that the model gives, or gave before a
-- list was edited; and what each source said of it.
-- rows: person-level
-- key: ablation k document_id start_char end_char label
-- column ablation: The ablation's name in the study.
-- column model: The mi-RIM model's name in the study.
-- column k: How many modules were active on each token.
-- column split: train, dev or test.
-- column document_id: The document, as in `documents`.
-- column start_char: Where a span begins in the document's text, in characters from 0. NULL in
--     classification.
-- column end_char: Where it ends: the first character after it.
-- column mention: Its text.
-- column label: Its type, or the class.
-- column gold: Whether it is a right answer.
-- column predicted: Whether the model gives it.
-- column outcome: true positive, false positive, false negative or true negative, by those two.
-- column error: Of a false one: `wrong type` or `wrong bounds` where one of the other kind has its bounds or
--     overlaps it, else `missed` or `spurious`. In classification, `wrong label`.
-- column seen: Whether its text is a mention in the training documents, in any letter case.
-- column listed_in: The gazetteers that match all its tokens, or some of them (`in part`); or any in the
--     document.
-- column needed_modules: The sources without whose knowledge the model no longer gives it.
-- column found_without: The sources without whose knowledge the model would give it, though it does not.
-- column edit: `gained` or `lost` by the edits to the lists since training.
-- column first_position: The first token that it touches. NULL if it touches none.
-- column last_position: The last token that it touches.
WITH variants AS (
    SELECT
        result_id,
        list(DISTINCT module ORDER BY module) FILTER (WHERE variant = 'taken away') AS modules,
        bool_or(variant = 'lists as trained') AS edited
    FROM variant_score_facts
    GROUP BY result_id
),

answers AS (
    SELECT
        result_id,
        document_key,
        start_char,
        end_char,
        label,
        max(mention) AS mention,
        count(seen_at) > 0 AS seen,
        bool_or(variant = 'gold') AS gold,
        bool_or(variant = 'whole model') AS predicted,
        bool_or(variant = 'lists as trained') AS unedited,
        coalesce(list(module ORDER BY module) FILTER (WHERE variant = 'taken away'), []) AS given_without
    FROM ablated_answer_facts
    WHERE replicate = 0 AND n_train IS NULL
    GROUP BY ALL
    HAVING bool_or(variant IN ('gold', 'whole model', 'lists as trained'))
),

tokens AS (
    SELECT
        a.result_id,
        a.document_key,
        a.start_char,
        a.end_char,
        a.label,
        h.module,
        min(t.position) AS first_position,
        max(t.position) AS last_position,
        CASE
            WHEN bool_and(h.hit) OR (bool_or(h.hit) AND a.start_char IS NULL) THEN h.module
            WHEN bool_or(h.hit) THEN h.module || ' (in part)'
        END AS listed_in
    FROM answers AS a
    LEFT JOIN ablated_token_facts AS t
        ON
            a.result_id = t.result_id AND a.document_key = t.document_key
            AND coalesce(a.start_char, -1) < t.end_char AND coalesce(a.end_char, 2147483647) > t.start_char
    LEFT JOIN activation_facts AS h
        ON t.result_id = h.result_id AND t.document_key = h.document_key AND t.position = h.position
    GROUP BY a.result_id, a.document_key, a.start_char, a.end_char, a.label, h.module
),

placed AS (
    SELECT
        result_id,
        document_key,
        start_char,
        end_char,
        label,
        min(first_position) AS first_position,
        max(last_position) AS last_position,
        string_agg(listed_in, ', ' ORDER BY listed_in) AS listed_in
    FROM tokens
    GROUP BY ALL
),

errors AS (
    SELECT
        a.result_id,
        a.document_key,
        a.start_char,
        a.end_char,
        a.label,
        CASE
            WHEN a.start_char IS NULL THEN 'wrong label'
            WHEN bool_or(a.start_char = b.start_char AND a.end_char = b.end_char) THEN 'wrong type'
            WHEN count(b.label) > 0 THEN 'wrong bounds'
            WHEN a.gold THEN 'missed'
            ELSE 'spurious'
        END AS error
    FROM answers AS a
    LEFT JOIN answers AS b
        ON
            a.result_id = b.result_id AND a.document_key = b.document_key AND a.gold = b.predicted
            AND a.predicted = b.gold AND a.start_char < b.end_char AND a.end_char > b.start_char
    WHERE a.gold <> a.predicted
    GROUP BY a.result_id, a.document_key, a.start_char, a.end_char, a.label, a.gold
)

SELECT
    d.ablation,
    d.model,
    d.k,
    d.split,
    d.document_id,
    a.start_char,
    a.end_char,
    a.mention,
    a.label,
    a.gold,
    a.predicted,
    concat(if(a.gold = a.predicted, 'true', 'false'), if(a.predicted, ' positive', ' negative')) AS outcome,
    e.error,
    CASE WHEN a.mention IS NOT NULL AND v.modules IS NOT NULL THEN a.seen END AS seen,
    p.listed_in,
    CASE
        WHEN
            a.predicted
            THEN
                nullif(
                    array_to_string(
                        list_sort(list_filter(v.modules, LAMBDA m: m NOT IN a.given_without)), ', '
                    ),
                    ''
                )
    END AS needed_modules,
    CASE WHEN NOT a.predicted THEN nullif(array_to_string(a.given_without, ', '), '') END AS found_without,
    CASE WHEN v.edited AND a.predicted <> a.unedited THEN if(a.predicted, 'gained', 'lost') END AS edit,
    if(a.start_char IS NULL, NULL, p.first_position) AS first_position,
    if(a.start_char IS NULL, NULL, p.last_position) AS last_position
FROM answers AS a
INNER JOIN ablation_documents AS d ON a.result_id = d.result_id AND a.document_key = d.document_key
LEFT JOIN variants AS v ON a.result_id = v.result_id
INNER JOIN placed AS p
    ON
        a.result_id = p.result_id AND a.document_key = p.document_key AND a.label = p.label
        AND a.start_char IS NOT DISTINCT FROM p.start_char AND a.end_char IS NOT DISTINCT FROM p.end_char
LEFT JOIN errors AS e
    ON
        a.result_id = e.result_id AND a.document_key = e.document_key AND a.label = e.label
        AND a.start_char IS NOT DISTINCT FROM e.start_char AND a.end_char IS NOT DISTINCT FROM e.end_char
