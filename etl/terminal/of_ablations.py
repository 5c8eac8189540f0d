"""An ablation's findings in a few lines."""

from collections.abc import Iterator

from attendb.etl.terminal.asking import Ask, table


def lines(ask: Ask) -> Iterator[str]:
    query = "SELECT k, module, n_cases, mean_tvd, delta_f1 FROM ablation_summary WHERE ablation = ? ORDER BY 1, 4 DESC"
    yield from table(ask, ["k", "module", "cases", "mean TVD", "change in F1"], query)
