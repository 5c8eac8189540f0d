-- One landmark's answers for one block of targets, in the order of landmarks.sql.
SELECT answers
FROM landmark_answer_facts
WHERE result_id = $result AND block = $block
ORDER BY pathway_id, landmark;
