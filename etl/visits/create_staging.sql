-- The relations of one load. The views read the staged rows; `days` and `tokens` say what their texts mean.
-- Without the option, a folder above them that is called day=2024-06-01 would give every row that day.
CREATE MACRO parts(name) AS TABLE
SELECT * FROM read_parquet(getvariable('folder') || '/' || name || '-*', hive_partitioning = false);

CREATE VIEW staged_diagnoses AS FROM parts('diagnoses');
CREATE VIEW diagnoses AS FROM staged_diagnoses;
CREATE VIEW staged AS FROM diagnoses UNION ALL FROM parts('encounters') UNION ALL FROM parts('patients');
CREATE TABLE days (scope INTEGER, kind VARCHAR, written VARCHAR, day DATE, short_year BOOLEAN, slack INTEGER);
CREATE TABLE tokens (written VARCHAR, icd_version TINYINT, spelling INTEGER);
CREATE TABLE rejected (file VARCHAR, line BIGINT, reason VARCHAR);

-- A date is read with the others of its file. One in ISO form means the same in all files.
CREATE MACRO date_scope(source, written) AS CASE WHEN written LIKE '____-__-__' THEN -1 ELSE source END;
