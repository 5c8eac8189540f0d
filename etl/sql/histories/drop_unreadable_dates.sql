-- Take the rows of unreadable_dates.sql out of the stage.
CREATE VIEW visit_days AS SELECT written FROM days
WHERE kind = 'date';
CREATE VIEW birth_days AS SELECT written FROM days
WHERE kind = 'birth';
DELETE FROM diagnoses
WHERE day IS NOT NULL AND day NOT IN (SELECT visit_days.written FROM visit_days);
DELETE FROM encounters
WHERE day IS NOT NULL AND day NOT IN (SELECT visit_days.written FROM visit_days);
DELETE FROM diagnoses
WHERE birth IS NOT NULL AND birth NOT IN (SELECT birth_days.written FROM birth_days);
DELETE FROM patients
WHERE birth IS NOT NULL AND birth NOT IN (SELECT birth_days.written FROM birth_days);
