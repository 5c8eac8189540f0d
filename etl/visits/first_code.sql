-- The first row that has one of these codes; if it can be, one that gives no ICD version.
SELECT
    source,
    line
FROM diagnoses
WHERE code IN (SELECT unnest($codes))
ORDER BY icd_version IS NOT NULL, source, line
LIMIT 1
