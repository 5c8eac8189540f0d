-- One edge of G′, in order, with its weight in `summary`.
SELECT s.weight
FROM edge_ids AS e
LEFT JOIN summary AS s ON e.source_id = s.source_id AND e.target_id = s.target_id
ORDER BY e.edge;
