-- One row: what the dataset's own training files share with its dev or test files.
WITH texts AS (
    SELECT count_if(split <> 'train') AS n
    FROM document_facts
    WHERE result_id = $dataset
    GROUP BY md5(text)
    HAVING bool_or(split = 'train')
),

pathways AS (
    SELECT pathway_id
    FROM document_facts
    WHERE result_id = $dataset
    GROUP BY pathway_id
    HAVING bool_or(split = 'train') AND bool_or(split <> 'train') AND min(text) <> max(text)
)

SELECT
    (SELECT coalesce(sum(t.n), 0) FROM texts AS t) AS n_texts,
    (SELECT count(*) FROM pathways) AS n_pathways;
