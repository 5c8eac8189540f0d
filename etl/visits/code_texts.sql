-- One row for each code as written and the ICD version given with it.
SELECT DISTINCT
    code,
    icd_version
FROM diagnoses
ORDER BY code, icd_version LIMIT $most
