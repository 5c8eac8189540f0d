-- Clears the fingerprint of each result that came, directly or not, from a result which has been replaced.
UPDATE result_facts SET fingerprint = ''
WHERE fingerprint <> '' AND result_id IN (
    WITH RECURSIVE orphans AS (
        SELECT p.result_id
        FROM parent_facts AS p
        ANTI JOIN result_facts AS r ON p.parent_id = r.result_id
        UNION
        SELECT p.result_id
        FROM parent_facts AS p
        INNER JOIN orphans AS o ON p.parent_id = o.result_id
    )

    SELECT o.result_id FROM orphans AS o
);
