-- The file and row where an imported sequence first occurs under a second pathway, if one does.
SELECT place
FROM pairings
QUALIFY row_number() OVER (PARTITION BY sequence_id ORDER BY place) > 1
ORDER BY place
LIMIT 1;
