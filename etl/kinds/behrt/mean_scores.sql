-- One score of one split: a mean over its next visits, their number, or that of the patients who have one.
WITH totals AS (
    SELECT
        s.split,
        h.metric,
        sum(h.total ORDER BY s.content) AS total,
        count_if(h.total > 0) AS n_pathways
    FROM scored_facts AS s
    INNER JOIN history_score_facts AS h ON s.result_id = h.result_id AND s.content = h.content
    WHERE s.result_id = $result_id
    GROUP BY s.split, h.metric
),

visits AS (
    SELECT * FROM totals
    WHERE metric = 'n_visits' AND total > 0
)

SELECT
    t.split,
    t.metric,
    if(t.metric = 'n_visits', t.total, t.total / v.total) AS value
FROM totals AS t
INNER JOIN visits AS v ON t.split = v.split
UNION ALL
SELECT
    split,
    'n_pathways' AS metric,
    n_pathways AS value
FROM visits;
