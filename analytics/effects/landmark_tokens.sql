-- One token that a landmark holds, or that arrives after one.
SELECT DISTINCT unnest(held || arrived) AS token
FROM landmark_facts
WHERE result_id = $result;
