-- One history or text of the result $contrast that the model has yet to answer for, with the labels to ask
-- about.
SELECT
    c.content,
    min(c.sequence_id) AS sequence_id,
    arg_min(c.pathway_id, c.sequence_id) AS pathway_id,
    min(c.cut) AS cut,
    list(DISTINCT c.label) AS labels,
    row_number() OVER (ORDER BY c.content) - 1 AS ordinal
FROM contrast_facts AS c
ANTI JOIN contrast_answer_facts AS a
    ON c.result_id = a.result_id AND c.content = a.content AND c.label = a.label
WHERE c.result_id = $contrast AND NOT c.fitting
GROUP BY c.content
ORDER BY c.content;
