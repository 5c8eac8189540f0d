-- Deletes cohort rows that no stored sequence answers to, from results that will not be reused.
DELETE FROM cohort_facts
USING result_facts
WHERE
    cohort_facts.result_id = result_facts.result_id AND result_facts.fingerprint = '' AND NOT EXISTS (
        SELECT 1 FROM sequence_facts AS s
        WHERE s.audit = result_facts.name AND s.sequence_id = cohort_facts.sequence_id
    );
