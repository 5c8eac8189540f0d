-- One of the `listed` documents of a dataset's result, with its mentions, in the order of the list.
WITH spans AS (
    SELECT
        m.document_index,
        list((m.start_char, m.end_char, m.label)) FILTER (WHERE NOT m.alternative) AS spans,
        list((m.start_char, m.end_char, m.label)) FILTER (WHERE m.alternative) AS alternatives
    FROM mention_facts AS m
    SEMI JOIN listed AS l ON m.document_index = l.document_index
    WHERE m.result_id = $dataset  -- noqa: RF02
    GROUP BY m.document_index
)

SELECT
    d.text,
    d.label,
    d.tokenizer,
    d.row,
    d.annotations,
    d.has_alternatives,
    s.spans,
    s.alternatives
FROM document_facts AS d
INNER JOIN listed AS l ON d.document_index = l.document_index
LEFT JOIN spans AS s ON d.document_index = s.document_index
WHERE d.result_id = $dataset  -- noqa: RF02
ORDER BY l.place;
