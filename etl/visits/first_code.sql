-- The first row that has one of these codes and no ICD version.
SELECT
    source,
    line
FROM diagnoses
WHERE icd_version IS NULL AND code IN (SELECT unnest($codes))
ORDER BY source, line
LIMIT 1
