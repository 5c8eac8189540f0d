-- One subgroup, with its pathways under the numbers that landmarks.sql gives them.
WITH numbered AS (
    SELECT
        pathway_id,
        row_number() OVER (ORDER BY pathway_id) - 1 AS pathway
    FROM landmark_facts
    WHERE result_id = $result
    GROUP BY pathway_id
)

SELECT
    m.attribute,
    m.subgroup,
    list(n.pathway) AS pathways
FROM effect_member_facts AS m
INNER JOIN numbered AS n ON m.pathway_id = n.pathway_id
WHERE m.result_id = $result
GROUP BY ALL
ORDER BY m.attribute, m.subgroup;
