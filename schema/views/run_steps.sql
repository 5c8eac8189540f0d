-- One stage that a run did, reused, or failed at. Errors may name a file's rows.
-- rows: person-level
-- column run_id: The run.
-- column kind: dataset, model, audit, ablation or comparison.
-- column name: Its name in the study.
-- column stage: The part of the work. NULL for a failure outside any stage.
-- column outcome: done, reused, failed, skipped or interrupted.
-- column seconds: How long it took.
-- column n_rows: Rows that it wrote.
-- column error: Why it failed or was skipped.
SELECT
    run_id,
    kind,
    name,
    stage,
    outcome,
    seconds,
    n_rows,
    error
FROM step_facts
