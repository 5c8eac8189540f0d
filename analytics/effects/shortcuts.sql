-- One source that looks like a leak or a shortcut for an outcome. Each pathway's label rows weigh 1 together.
-- It `decides` if holding it has an AUROC of 0.9 by itself, or if nine in ten of its holders have the outcome
-- and under half of the rest. It is `late` if it is mostly new just before the prediction, and the model or
-- the data rests on it.
WITH weighed AS (
    SELECT
        pathway_id,
        held,
        recent,
        len(arrived) > 0 AS happened,
        1 / count(*) OVER (PARTITION BY pathway_id) AS weight
    FROM landmark_facts
    WHERE result_id = $result AND $outcome
),

everyone AS (
    SELECT
        sum(weight) AS n,
        sum(weight) FILTER (WHERE happened) AS n_happened
    FROM weighed
),

holders AS (
    SELECT
        h.source,
        sum(w.weight) AS n,
        coalesce(sum(w.weight) FILTER (WHERE w.happened), 0) AS n_happened,
        coalesce(sum(w.weight) FILTER (WHERE list_contains(w.recent, h.source)), 0) AS n_late
    FROM weighed AS w
    CROSS JOIN unnest(w.held) AS h (source)
    GROUP BY h.source
    HAVING count(DISTINCT w.pathway_id) >= $fewest
),

judged AS (
    SELECT
        h.source,
        least(e.n_happened, e.n - e.n_happened) >= $fewest AND (
            abs(h.n_happened / e.n_happened - (h.n - h.n_happened) / (e.n - e.n_happened)) >= 0.8
            OR (h.n_happened >= 0.9 * h.n AND e.n_happened - h.n_happened < (e.n - h.n) / 2)
        ) AS decides,
        h.n_late > h.n / 2
        AND greatest(abs(f.model_effect), if(f.p_zero < 0.001, abs(f.model_effect + f.miss), 0))
        >= ln($says) AS late
    FROM holders AS h
    CROSS JOIN everyone AS e
    INNER JOIN fitted AS f ON h.source = f.source
)

SELECT
    source,
    concat_ws(', ', if(decides, 'decides', NULL), if(late, 'late', NULL)) AS shortcut
FROM judged
WHERE decides OR late;
