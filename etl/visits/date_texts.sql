-- One row for each file, with its distinct visit dates; one with its end dates; and one with its birth dates.
SELECT
    date_scope(source, day) AS scope,
    'date' AS kind,
    list(DISTINCT day) AS texts
FROM staged
WHERE day IS NOT NULL
GROUP BY ALL
UNION ALL
SELECT
    date_scope(source, end_day) AS scope,
    'date' AS kind,
    list(DISTINCT end_day) AS texts
FROM staged
WHERE end_day IS NOT NULL
GROUP BY ALL
UNION ALL
SELECT
    date_scope(source, birth) AS scope,
    'birth' AS kind,
    list(DISTINCT birth) AS texts
FROM staged
WHERE birth IS NOT NULL
GROUP BY ALL
ORDER BY scope, kind
