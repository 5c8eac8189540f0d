-- One row for each date that cannot be read.
SELECT
    written_dates.source,
    written_dates.line,
    CASE written_dates.kind WHEN 'birth' THEN 'the birth date' ELSE 'the date' END
    || ' is not a day from 1750 to 2300 in a known form. Write it as 2020-01-31, or set date_format' AS reason
FROM written_dates
ANTI JOIN days ON written_dates.kind = days.kind AND written_dates.written = days.written
WHERE written_dates.written IS NOT NULL
ORDER BY written_dates.source, written_dates.line
