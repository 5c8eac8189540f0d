-- One occurrence of an edge of G′ in `scored_triplets`, weighed by $measure: its 'attention' as it is,
-- its 'lift', or what 'uniform' attention would give it.
-- G′ has passed the pathway filter already, so `counted` only spares a second count of distinct pathways.
SELECT
    t.pathway_key,
    t.source_id,
    t.target_id,
    CASE $measure
        WHEN 'attention' THEN t.weight
        WHEN 'lift' THEN coalesce(t.weight / nullif(s.mean_weight, 0), 0)
        WHEN 'uniform' THEN s.uniform_weight
    END AS weight,
    TRUE AS counted
FROM scored_triplets AS t
INNER JOIN edge_ids AS e ON t.source_id = e.source_id AND t.target_id = e.target_id
INNER JOIN sequence_means AS s ON t.sequence_key = s.sequence_key;
