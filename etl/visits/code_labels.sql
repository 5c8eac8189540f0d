-- One row for each code that has the same label in the rows of most of its patients.
-- Labels can be released, so one patient's free text must not become a code's name.
WITH carriers AS (
    SELECT DISTINCT
        code,
        label,
        patient_id
    FROM staged
    WHERE code IN (
        SELECT labelled.code FROM staged AS labelled
        WHERE labelled.label IS NOT NULL
    )
)

SELECT
    code,
    label
FROM carriers
GROUP BY code, label
QUALIFY label IS NOT NULL AND 2 * count(*) > sum(count(*)) OVER (PARTITION BY code)
