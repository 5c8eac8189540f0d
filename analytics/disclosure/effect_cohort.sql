-- One pathway of an effect graph, or of a side of a comparison that was inferred apart: by its record, and
-- again by its tokens alone, which outlast shifted dates.
WITH own AS (
    SELECT result_id FROM results
    WHERE kind = $kind AND name = $name
),

tokens AS (
    SELECT DISTINCT
        l.result_id,
        l.pathway_id,
        unnest(l.held || l.arrived) AS token
    FROM landmark_facts AS l
    SEMI JOIN own AS o ON l.result_id = o.result_id
)

SELECT
    'effects' AS respect,
    cast(p.result_id AS VARCHAR) AS part,
    p.pathway_id,
    p.content
FROM effect_pathway_facts AS p
SEMI JOIN own AS o ON p.result_id = o.result_id
UNION ALL
SELECT
    'effect tokens' AS respect,
    cast(result_id AS VARCHAR) AS part,
    pathway_id,
    cast(sum(md5_number_lower(token)) AS VARCHAR) AS content
FROM tokens
GROUP BY result_id, pathway_id;
