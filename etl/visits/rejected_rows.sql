-- One row for each rejected row, with one of its reasons.
SELECT
    file,
    line AS row,
    min(reason) AS reason
FROM rejected
GROUP BY file, line
ORDER BY file, line
