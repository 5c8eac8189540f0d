-- The first row of a file that has one of these texts for a date.
SELECT
    source,
    line
FROM staged
WHERE source = $source AND (day IN (SELECT unnest($texts)) OR birth IN (SELECT unnest($texts)))
ORDER BY line LIMIT 1
