-- One case, or one of up to $per_case controls for each: a document with another label, or a history of as
-- many visits that is still at risk. Outside the audit's split all are `fitting`, and `eligible` ones cases.
WITH cases AS (
    SELECT
        c.*,
        c.passed = 0 AS fitting,
        TRUE AS is_case
    FROM candidates AS c
    WHERE (fitting AND c.eligible) OR c.sequence_id IN (SELECT k.sequence_id FROM cohort AS k)
    QUALIFY
        row_number() OVER (PARTITION BY fitting ORDER BY seeded_draw($seed, 'case', c.sequence_id))
        <= $most_cases
),

wanted AS (
    SELECT
        fitting,
        label,
        cut,
        count(*) * $per_case AS n
    FROM cases
    GROUP BY ALL
)

FROM cases
UNION ALL
SELECT
    c.* REPLACE (w.label AS label, w.cut AS cut),
    w.fitting,
    FALSE AS is_case
FROM candidates AS c
INNER JOIN wanted AS w ON w.fitting = (c.passed = 0) AND (c.label <> w.label OR c.at_risk_until > w.cut)
QUALIFY row_number() OVER (
    PARTITION BY w.fitting, w.label, w.cut
    ORDER BY seeded_draw($seed, coalesce(cast(w.cut AS VARCHAR), 'case'), c.sequence_id)
) <= w.n;
