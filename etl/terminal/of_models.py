"""A model's scores in a few lines."""

from collections.abc import Iterator

from attendb.etl.terminal.asking import Ask


def lines(ask: Ask) -> Iterator[str]:
    held_out = """
        WITH s AS (FROM model_scores WHERE model = ? AND split <> 'train' QUALIFY split = max(split) OVER ())
        SELECT s.split, s.k, s.metric, s.value, b.value FROM s LEFT JOIN s AS b ON b.metric = 'baseline_' || s.metric
        WHERE s.metric IN ('aps', 'auroc', 'f1') ORDER BY ALL"""
    for split, k, metric, value, baseline in ask(held_out):
        beside = f" (ranking codes by frequency: {baseline:.3f})" if baseline is not None else ""
        if value is not None:
            yield f"{split} {metric.upper()}{f' at k = {k}' if k else ''}: {value:.3f}{beside}"
