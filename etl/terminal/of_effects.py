"""An effect graph's findings in a few lines."""

from collections.abc import Iterator

import polars as pl

from attendb.analytics.disclosure import DEFAULT_FLOOR
from attendb.analytics.effects.sentences import examples, headline
from attendb.etl.terminal.asking import Ask, table


def lines(ask: Ask) -> Iterator[str]:
    [(analysis,)] = ask("SELECT a FROM analyses AS a WHERE analysis = ?")
    yield f"{analysis['n_pathways']:,} pathways. {headline(analysis)}"
    # This ends up in logs and mail, so it has no word of a text and no code that few patients hold.
    found = ask(f"""
        SELECT l FROM links AS l
        WHERE analysis = ? AND finding NOT IN ('none', 'unclear') AND n_smallest >= {DEFAULT_FLOOR}""")
    if found and analysis["input"] != "text":
        links = pl.DataFrame([link for (link,) in found], infer_schema_length=None)
        yield from (f"{lead}: {sentence}" for lead, sentence in examples(analysis, links).items())
    query = "SELECT expert, measure, auroc, direction FROM link_scores WHERE analysis = ? ORDER BY 1, 3 DESC"
    yield from table(ask, ["reference", "measure", "AUROC", "right direction"], query)


def compared(ask: Ask) -> Iterator[str]:
    query = """
        SELECT count(*), count(*) FILTER (abs(difference) >= ln(1.5)),
            count(*) FILTER (finding_a = 'learned' AND finding_b IN ('reversed', 'unsupported', 'missed')), on_both
        FROM link_comparisons WHERE comparison = ? GROUP BY on_both"""
    for links, apart, lost, on_both in ask(query):
        yield f"{links:,} links in both{', on the same pathways' * on_both}; {apart:,} differ by half or more"
        yield f"{lost:,} that the first learned are wrong or missed in the second"
