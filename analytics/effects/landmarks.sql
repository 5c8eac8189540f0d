-- One landmark that has follow-up, with what the data's effect is adjusted for.
SELECT
    dense_rank() OVER (ORDER BY l.pathway_id) - 1 AS pathway,
    p.sex,
    dense_rank() OVER (ORDER BY p.sex, floor(l.age_days / 3652.5)) - 1 AS stratum,
    ln(greatest(l.n_codes, 1)) AS log_codes,
    ln(l.n_visits) AS log_visits,
    l.days,
    l.held,
    l.arrived
FROM landmark_facts AS l
INNER JOIN effect_pathway_facts AS p ON l.result_id = p.result_id AND l.pathway_id = p.pathway_id
WHERE l.result_id = $result
ORDER BY l.pathway_id, l.landmark;
