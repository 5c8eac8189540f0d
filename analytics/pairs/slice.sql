-- One triplet of $relation whose column $key lies in a range, without the columns that no statistic reads.
SELECT COLUMNS('^(pathway_key|source_id|target_id|weight|counted)$')
FROM query_table($relation)
WHERE COLUMNS($key) BETWEEN $first AND $last;
