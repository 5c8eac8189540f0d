-- One audit whose figures in a ledger of the first format may rest on too few people: it was computed from
-- reused keys, or it counted documents as people.
SELECT value AS audit
FROM warehouse_facts
WHERE key = 'mended audit'
UNION
SELECT a.audit
FROM audits AS a
INNER JOIN documents AS d ON a.dataset = d.dataset
GROUP BY a.audit
HAVING bool_or(d.pathway_id = d.document_id);
