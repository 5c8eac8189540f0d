-- What changed from one version of an audit to the next, for one expert. E is compared at the lowest
-- threshold that both versions scored.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column version: Counts up from 1 each time the audit's subgraph, scores or size change.
-- column created_at: When it became current, in UTC.
-- column edges_gained: Edges of G′ that the version before lacked.
-- column edges_lost: Edges that it had and this version lacks.
-- column expert: The expert. NULL if the two versions share no expert and threshold.
-- column threshold: Where E is compared.
-- column e: E at this version.
-- column delta_e: E at this version minus E at the one before.
WITH changes AS (
    SELECT
        audit,
        version,
        count(*) FILTER (WHERE change = 'gained') AS edges_gained,
        count(*) FILTER (WHERE change = 'lost') AS edges_lost
    FROM edge_drift
    GROUP BY audit, version
),

scores AS (
    SELECT
        h.audit,
        h.version,
        later.expert,
        later.threshold,
        later.e,
        later.e - earlier.e AS delta_e
    FROM audit_history AS h
    INNER JOIN evaluation_history AS later ON h.audit = later.audit AND h.version = later.version
    INNER JOIN evaluation_history AS earlier
        ON
            h.audit = earlier.audit AND h.previous_version = earlier.version
            AND later.expert = earlier.expert AND later.threshold = earlier.threshold
    QUALIFY row_number() OVER (PARTITION BY h.audit, h.version, later.expert ORDER BY later.threshold) = 1
)

SELECT
    h.audit,
    h.version,
    h.created_at,
    coalesce(c.edges_gained, 0) AS edges_gained,
    coalesce(c.edges_lost, 0) AS edges_lost,
    s.expert,
    s.threshold,
    s.e,
    s.delta_e
FROM audit_history AS h
LEFT JOIN changes AS c ON h.audit = c.audit AND h.version = c.version
LEFT JOIN scores AS s ON h.audit = s.audit AND h.version = s.version
WHERE h.previous_version IS NOT NULL
