-- The first row that has one of these texts for a date.
SELECT
    source,
    line
FROM written_dates
WHERE written IN (SELECT unnest($texts))
ORDER BY source, line LIMIT 1
