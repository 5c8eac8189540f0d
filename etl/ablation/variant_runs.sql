-- One `planned` variant, whatever its seed, and the whole model that had as many training documents.
WITH numbered AS (
    SELECT
        variant,
        module,
        n_train,
        row_number() OVER (ORDER BY variant, module, n_train) AS run
    FROM planned
    GROUP BY variant, module, n_train
)

SELECT
    *,
    max(run) FILTER (WHERE variant = 'whole model') OVER (PARTITION BY n_train) AS whole
FROM numbered;
