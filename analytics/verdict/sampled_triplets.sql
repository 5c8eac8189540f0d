-- One triplet of a pathway in `sampled`, with its edge's number in `numbered`, or -1 if it is not on G′.
-- A few pathways can be too much by themselves, as with prolific authors. So one triplet in $stride is kept.
SELECT
    coalesce(n.edge, -1) AS edge,
    s.pathway,
    t.source_id,
    t.target_id,
    t.weight
FROM triplets AS t
INNER JOIN sampled AS s ON t.pathway_key = s.pathway_key
LEFT JOIN numbered AS n ON t.source_id = n.source_id AND t.target_id = n.target_id
WHERE hash(s.pathway, t.source_id, t.target_id, t.weight) % $stride = 0;
