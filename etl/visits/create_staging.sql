-- The relations of one load. The views read the staged rows; `days` and `tokens` say what their texts mean.
CREATE VIEW staged_diagnoses AS FROM read_parquet(getvariable('folder') || '/diagnoses-*');
CREATE VIEW diagnoses AS FROM staged_diagnoses;
CREATE VIEW encounters AS FROM read_parquet(getvariable('folder') || '/encounters-*');
CREATE VIEW patients AS FROM read_parquet(getvariable('folder') || '/patients-*');
CREATE TABLE days (kind VARCHAR, written VARCHAR, day DATE, short_year BOOLEAN);
CREATE TABLE tokens (written VARCHAR, icd_version TINYINT, spelling INTEGER);
CREATE TABLE rejected (file VARCHAR, line BIGINT, reason VARCHAR);

CREATE VIEW written_dates AS
SELECT
    source,
    line,
    'date' AS kind,
    day AS written
FROM diagnoses
UNION ALL
SELECT
    source,
    line,
    'date' AS kind,
    day
FROM encounters
UNION ALL
SELECT
    source,
    line,
    'birth' AS kind,
    birth
FROM diagnoses
UNION ALL
SELECT
    source,
    line,
    'birth' AS kind,
    birth
FROM patients;
