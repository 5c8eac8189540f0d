-- A single row on one unit's current results: a stamp that changes with them, whether they outlived what they
-- were made from, and the weakest pathway filter among them.
SELECT
    string_agg(r.result_id || ' ' || r.created_at, ',' ORDER BY r.result_id) AS stamp,
    bool_or(
        r.fingerprint = '' OR r.result_id IN (
            SELECT p.result_id
            FROM parent_facts AS p
            ANTI JOIN results AS parent ON p.parent_id = parent.result_id
        )
    ) AS outdated,
    min(a.min_pathways) AS min_pathways
FROM results AS r
LEFT JOIN audit_facts AS a ON r.result_id = a.result_id
WHERE r.kind = $kind AND r.name = $name;
