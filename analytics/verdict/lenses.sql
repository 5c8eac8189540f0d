-- One lens that was captured for the result $sequences.
SELECT
    l.lens_id,
    l.lens
FROM lens_facts AS l
WHERE
    l.lens_id IN (
        SELECT t.lens_id
        FROM lens_triplet_facts AS t
        INNER JOIN member_facts AS m ON t.sequence_key = m.sequence_key
        WHERE m.result_id = $sequences
    )
ORDER BY l.lens;
