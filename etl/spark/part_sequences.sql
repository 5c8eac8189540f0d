-- One sequence of an exported part. Adding $base makes its key unique among all parts.
SELECT
    cast($part AS VARCHAR) AS part,
    $base + sequence_key AS sequence_key,
    audit,
    capture,
    sequence_id,
    pathway_id,
    content
FROM uncopied
WHERE batch = $batch;
