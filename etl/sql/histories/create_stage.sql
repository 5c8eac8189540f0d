-- The scratch tables of one load. `source` numbers the file and `line` is the row in it.
-- `day` and `birth` are as written, less the time of day; `days` and `tokens` say what the texts mean.
CREATE TABLE diagnoses (
    source INTEGER, line BIGINT, patient_id VARCHAR, visit_id VARCHAR, day VARCHAR, seconds INTEGER,
    age_days DOUBLE, birth VARCHAR, sex VARCHAR, code VARCHAR, icd_version TINYINT
);
CREATE TABLE encounters (
    source INTEGER, line BIGINT, patient_id VARCHAR, visit_id VARCHAR, day VARCHAR, seconds INTEGER
);
CREATE TABLE patients (source INTEGER, line BIGINT, patient_id VARCHAR, birth VARCHAR, sex VARCHAR);
CREATE TABLE days (kind VARCHAR, written VARCHAR, day DATE, short_year BOOLEAN);
CREATE TABLE tokens (written VARCHAR, icd_version TINYINT, code VARCHAR, unmapped BOOLEAN, mapped BOOLEAN);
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
