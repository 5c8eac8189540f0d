-- Gives each answer the place of the first training document in which its text is `seen` as a mention.
UPDATE ablated_answer_facts SET
    seen_at = (
        SELECT min(s.place) FROM seen AS s
        WHERE lower(s.mention) = lower(ablated_answer_facts.mention)
    )
WHERE result_id = $result;
