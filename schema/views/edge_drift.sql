-- One edge that G′ held at a version or at the version before it.
-- rows: aggregate
-- key: audit version source target
-- column audit: The audit's name in the study.
-- column version: Counts up from 1 each time the audit's subgraph, scores, verdicts or size change.
-- column source: The token that attends.
-- column target: The token attended to.
-- column change: gained, lost or kept.
-- column previous_weight: Its weight at the version before. NULL if gained.
-- column weight: Its weight at this version. NULL if lost.
SELECT
    h.audit,
    h.version,
    f.source,
    f.target,
    CASE
        WHEN count(*) = 2 THEN 'kept'
        WHEN max(f.version) = h.version THEN 'gained'
        ELSE 'lost'
    END AS change,
    max(f.weight) FILTER (WHERE f.version = h.previous_version) AS previous_weight,
    max(f.weight) FILTER (WHERE f.version = h.version) AS weight
FROM audit_history AS h
INNER JOIN version_edge_facts AS f ON h.audit = f.audit AND f.version BETWEEN h.previous_version AND h.version
GROUP BY h.audit, h.version, f.source, f.target
