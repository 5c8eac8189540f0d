-- One kept version of an audit's aggregates.
-- rows: aggregate
-- column audit: The audit's name in the study.
-- column version: Counts up from 1 each time the audit's subgraph, scores or size change.
-- column created_at: When it became current, in UTC.
-- column n_pathways: Pathways with a correct sequence.
-- column n_edges: Edges of G′.
-- column previous_version: The kept version before it, if any.
SELECT
    v.audit,
    v.version,
    v.created_at,
    v.n_pathways,
    (
        SELECT count(*) FROM version_edge_facts AS f
        WHERE f.audit = v.audit AND f.version = v.version
    ) AS n_edges,
    lag(v.version) OVER (PARTITION BY v.audit ORDER BY v.version) AS previous_version
FROM version_facts AS v
