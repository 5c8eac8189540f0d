-- One module on one word of the documents that the private report shows for the ablation $name. They are the
-- first six of each outcome by a hash of their ids, so nobody picks the flattering ones.
WITH runs AS (
    SELECT
        *,
        list_where(['true positive', 'false positive', 'false negative'], [tp > 0, fp > 0, fn > 0]) AS kinds
    FROM ablation_documents
    WHERE ablation = $name
),

chosen AS (
    SELECT document_id
    FROM runs, unnest(kinds) AS own (kind)
    QUALIFY dense_rank() OVER (PARTITION BY kind ORDER BY md5(document_id)) <= 6
),

spans AS (
    SELECT
        document_id,
        k,
        position,
        bool_or(gold) AS gold,
        max(outcome) FILTER (WHERE predicted) AS span,
        bool_and(gold AND predicted) AS is_right
    FROM ablation_answers, unnest(generate_series(first_position, last_position)) AS own (position)
    WHERE ablation = $name AND (gold OR predicted)
    GROUP BY ALL
),

cells AS (
    SELECT
        document_id,
        k,
        position,
        token,
        module,
        list(direction) FILTER (WHERE active) AS active_in,
        count(*) AS n_directions
    FROM module_activations
    SEMI JOIN chosen USING (document_id)
    WHERE ablation = $name
    GROUP BY ALL
)

SELECT
    *,
    max(position) OVER document + 1 AS n_words,
    -- Of a long document, the 48 words around its first mistake, or else its first span.
    first(position ORDER BY is_right, position) OVER document AS middle
FROM cells
INNER JOIN runs USING (document_id, k)
LEFT JOIN spans USING (document_id, k, position)
WINDOW document AS (PARTITION BY document_id)
QUALIFY position - greatest(0, least(middle - 16, n_words - 48)) BETWEEN 0 AND 47
ORDER BY k, position, module
