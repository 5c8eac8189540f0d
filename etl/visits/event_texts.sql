-- One row for each token of an event that is no diagnosis.
SELECT
    code,
    min(kind) AS kind
FROM events
GROUP BY code
ORDER BY code LIMIT $most
