-- Deletes the trials of a result's sequences.
DELETE FROM trial_facts
WHERE sequence_key IN (
    SELECT m.sequence_key FROM member_facts AS m
    WHERE m.result_id = $sequences
);
