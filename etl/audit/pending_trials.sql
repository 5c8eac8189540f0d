-- One sampled sequence that still lacks trials: for its edges, for the tokens at some positions, or both.
SELECT
    c.sequence_id,
    c.pathway_id,
    c.content,
    c.cut,
    s.sequence_key,
    s.target,
    bool_or(p.position IS NULL) AS edges,
    list_sort(coalesce(list(p.position) FILTER (WHERE p.position IS NOT NULL), [])) AS positions,
    row_number() OVER (ORDER BY c.sequence_id) - 1 AS ordinal
FROM trial_sample_facts AS p
ANTI JOIN trial_facts AS t ON p.sequence_key = t.sequence_key AND p.position IS NOT DISTINCT FROM t.position
INNER JOIN sequence_facts AS s ON p.sequence_key = s.sequence_key
INNER JOIN cohort_facts AS c ON s.sequence_id = c.sequence_id
WHERE p.result_id = $sample AND c.result_id = $cohort
GROUP BY c.sequence_id, c.pathway_id, c.content, c.cut, s.sequence_key, s.target
ORDER BY c.sequence_id;
