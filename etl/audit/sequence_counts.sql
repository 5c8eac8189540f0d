-- A single row: how a result's sequences fared.
SELECT
    count(DISTINCT m.pathway_key) FILTER (WHERE s.in_top_k) AS in_top_k,
    count(DISTINCT m.pathway_key) FILTER (WHERE s.audited) AS audited,
    count(*) FILTER (WHERE s.truncated) AS truncated,
    count(*) AS n_sequences,
    quantile_disc(s.rank, 0.5) FILTER (WHERE s.probability > 0) AS middle_rank,
    min(s.rank) FILTER (WHERE s.probability > 0) AS best_rank
FROM member_facts AS m
INNER JOIN sequence_facts AS s ON m.sequence_key = s.sequence_key
WHERE m.result_id = $result;
