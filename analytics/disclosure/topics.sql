-- One caution of a unit's current results, without its message.
SELECT
    c.topic,
    c.subject
FROM caution_facts AS c
INNER JOIN results AS r ON c.result_id = r.result_id
WHERE r.kind = $kind AND r.name = $name;
