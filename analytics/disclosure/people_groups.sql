-- One label in one group of the model $name, with the threshold that its scores are taken at. A comparison
-- has a single group: the labels that both of its models scored.
SELECT
    p.split,
    m.attribute,
    m.subgroup,
    own.threshold,
    p.pathway_id,
    p.content,
    p.label
FROM group_member_facts AS m
SEMI JOIN results AS r ON m.result_id = r.result_id AND r.kind = $kind AND r.name = $name
INNER JOIN prediction_facts AS p ON m.sequence_id = p.sequence_id
INNER JOIN results AS o ON p.result_id = o.result_id AND o.stage = 'predict'
LEFT JOIN models AS own ON o.name = own.model
LEFT JOIN model_comparisons AS c ON $kind = 'comparison' AND c.comparison = $name AND c.metric = 'auroc'
WHERE o.name = coalesce(c.first, $name);
