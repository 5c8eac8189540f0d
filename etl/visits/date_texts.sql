-- One row for each distinct text among the visit dates, and among the birth dates.
SELECT DISTINCT
    kind,
    written
FROM written_dates
WHERE written IS NOT NULL
