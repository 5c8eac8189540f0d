-- One occurrence of an edge of G′ in `triplets`: as it is, as a lift, and under uniform attention.
SELECT
    t.pathway_key,
    t.source_id,
    t.target_id,
    t.weight AS attention,
    coalesce(t.weight / nullif(s.mean_weight, 0), 0) AS lift,
    s.uniform_weight AS uniform
FROM triplets AS t
INNER JOIN edge_ids AS e ON t.source_id = e.source_id AND t.target_id = e.target_id
INNER JOIN sequence_means AS s ON t.sequence_key = s.sequence_key;
