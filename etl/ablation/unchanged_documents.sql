-- One document that is the `same` as in the result $earlier, with its new ids and split.
-- noqa: disable=AM04
SELECT
    f.* EXCLUDE (result_id, document_key, document_id, pathway_id, split, content, model, dataset, k),
    s.* EXCLUDE (earlier_key)
FROM ablated_document_facts AS f
INNER JOIN same AS s ON f.document_key = s.earlier_key
WHERE f.result_id = $earlier;
