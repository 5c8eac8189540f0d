"""An ablation's findings in a few lines. They end up in logs and mail, so they quote no text."""

from collections.abc import Iterator

from attendb.etl.terminal.asking import Ask, table


def _change(delta: str, low: str, high: str) -> str:
    return f"printf('%+.3f', {delta}) || coalesce(printf(' (%+.3f to %+.3f)', {low}, {high}), '')"


def lines(ask: Ask) -> Iterator[str]:
    yield from table(
        ask,
        ["k", "split", "source", "change in F1 without its knowledge", "finding"],
        f"""SELECT k, split, module, {_change("delta_f1", "low", "high")}, finding FROM source_value
        WHERE ablation = ? ORDER BY k, split, delta_f1, module""",
    )
    # A class is named only in the warehouse, since it may be a note in the wrong column.
    for k, split, label, modules in ask("""
        WITH types AS (
            FROM variant_scores WHERE ablation = ? AND subset = 'type' AND variant = 'taken away' AND n_pathways >= 10
                AND label IN (SELECT label FROM mentions)
            QUALIFY count(DISTINCT label) OVER () > 1
        )
        SELECT k, split, label, string_agg(module, ', ' ORDER BY delta_f1, module) FILTER (high < 0)
        FROM types GROUP BY ALL ORDER BY ALL"""):
        yield f"{label} (k = {k}, {split}) relies on: {modules or 'no source that was shown'}"
    yield from table(
        ask,
        ["k", "split", "trained on", "model", "F1", "on unseen", "against the whole model"],
        f"""SELECT k, split, n_train, concat_ws(': ', variant, module), max(f1) FILTER (subset = 'all') AS overall,
            max(f1) FILTER (subset = 'unseen'), max({_change("delta_f1", "low", "high")}) FILTER (subset = 'all')
        FROM variant_scores WHERE ablation = ? AND variant <> 'taken away'
        GROUP BY ALL ORDER BY k, split, n_train DESC, overall DESC, 4""",
    )
    edits = """
        SELECT k, count_if(edit = 'gained'), count_if(edit = 'gained' AND gold), count_if(edit = 'lost'),
            count_if(edit = 'lost' AND gold)
        FROM ablation_answers WHERE ablation = ? AND edit IS NOT NULL GROUP BY k ORDER BY k"""
    for k, gained, rightly, lost, wrongly in ask(edits):
        yield (
            f"k = {k}: the edits to the lists gained {gained:,} answers ({rightly:,} right) and lost {lost:,} "
            f"({wrongly:,} right); `edit` in the view `ablation_answers` marks them"
        )
