-- One token of one gold or predicted span in the given documents.
SELECT
    document_id,
    k,
    gold,
    predicted,
    outcome,
    unnest(generate_series(first_position, last_position)) AS position
FROM ablation_answers
WHERE ablation = $ablation AND list_contains($documents, document_id) AND (gold OR predicted)
