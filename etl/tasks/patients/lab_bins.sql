-- One bin of a lab that the `binned` patients have values of, with its number and highest value.
-- Equal values share a bin, so some of the $bins may be missing.
WITH ranked AS (
    SELECT
        v.code,
        v.value,
        (rank() OVER (PARTITION BY v.code ORDER BY v.value) - 1) * $bins
        // count(*) OVER (PARTITION BY v.code) + 1 AS number
    FROM visit_facts AS v
    INNER JOIN binned AS b ON v.patient_id = b.pathway_id
    WHERE
        v.result_id = $dataset AND v.kind = 'labs' AND v.value IS NOT NULL
        AND coalesce(v.known_at <= b.now, TRUE)
)

SELECT
    code,
    number,
    max(value) AS highest
FROM ranked
GROUP BY code, number
ORDER BY code, number;
