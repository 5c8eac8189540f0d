-- One imported sequence, with its key. Only correct sequences are expected in the files.
SELECT
    cast($audit AS VARCHAR) AS audit,
    cast($capture AS VARCHAR) AS capture,
    sequence_id,
    pathway_id,
    TRUE AS in_top_k,
    TRUE AS correct,
    TRUE AS audited,
    $first_key + row_number() OVER (ORDER BY place) - 1 AS sequence_key
FROM pairings
ORDER BY sequence_key;
