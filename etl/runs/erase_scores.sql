-- Deletes the rows about single people from scores that will not be reused.
CREATE OR REPLACE TEMP TABLE outdated AS
SELECT result_id FROM result_facts
WHERE fingerprint = '';

DELETE FROM scored_facts
WHERE result_id IN (SELECT o.result_id FROM outdated AS o);
DELETE FROM history_score_facts
WHERE result_id IN (SELECT o.result_id FROM outdated AS o);
DELETE FROM kept_split_facts
WHERE result_id IN (SELECT o.result_id FROM outdated AS o);
