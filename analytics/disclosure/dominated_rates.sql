-- A row for each pathway that supplies half of the cases of the audit $name, or half of its controls.
SELECT c.is_case
FROM contrast_facts AS c
INNER JOIN results AS r ON c.result_id = r.result_id
WHERE r.name = $name AND NOT c.fitting
GROUP BY c.is_case, c.pathway_id
QUALIFY 2 * count(*) >= sum(count(*)) OVER (PARTITION BY c.is_case);
