"""Single documents and sequences, for the private report alone. Nothing here passes disclosure control."""

from dataclasses import dataclass

import polars as pl

from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection

DOCUMENTS_TO_AN_OUTCOME = 6
MOST_WORDS = 48
MOST_POSITIONS = 24


@dataclass(frozen=True)
class Run:
    """One model's reading of a document."""

    k: int
    outcomes: list[str]
    label: str | None
    spans: dict[int, str]
    """The outcome of the predicted span that a position lies in."""
    activity: dict[str, dict[int, list[str]]]
    """For each module and position, the directions in which it was active."""


@dataclass(frozen=True)
class Grid:
    document_id: str
    label: str | None
    words: dict[int, str]
    cut: bool
    gold: set[int]
    runs: list[Run]
    bidirectional: bool

    @property
    def outcomes(self) -> list[str]:
        return sorted({outcome for run in self.runs for outcome in run.outcomes})


@dataclass(frozen=True)
class Matrix:
    sequence_id: str
    tokens: list[str]
    cut: bool
    weights: dict[tuple[int, int], float]


@dataclass(frozen=True)
class Examples:
    grids: dict[str, list[Grid]]
    """By ablation."""
    matrices: dict[str, Matrix | None]
    """By audit."""


def read_examples(con: Connection, audits: list[str], ablations: list[str]) -> Examples:
    return Examples(
        {name: _grids(con, name) for name in ablations}, {name: _matrix(con, name) for name in audits}
    )


def _matrix(con: Connection, audit: str) -> Matrix | None:
    pairs = SQL.frame(con, "report/one_sequence", audit=audit, most_positions=MOST_POSITIONS)
    if pairs.is_empty():
        return None
    sources, targets = (
        pairs.select("source_pos", "source").rows(),
        pairs.select("target_pos", "target").rows(),
    )
    units = sorted({*sources, *targets})
    place = {unit: at for at, unit in enumerate(units[:MOST_POSITIONS])}
    weights = {
        (place[source], place[target]): weight
        for source, target, weight in zip(sources, targets, pairs["weight"], strict=True)
        if source in place and target in place
    }
    return Matrix(pairs["sequence_id"][0], [token for _, token in place], len(units) > len(place), weights)


def _grids(con: Connection, ablation: str) -> list[Grid]:
    runs = SQL.frame(con, "report/grid_documents", ablation=ablation, most=DOCUMENTS_TO_AN_OUTCOME)
    chosen = runs["document_id"].unique(maintain_order=True).to_list()
    activations = SQL.frame(con, "report/grid_activations", ablation=ablation, documents=chosen)
    spans = SQL.frame(con, "report/grid_spans", ablation=ablation, documents=chosen)
    return [_grid(*(rows.filter(document_id=one) for rows in (runs, activations, spans))) for one in chosen]


def _grid(runs: pl.DataFrame, activations: pl.DataFrame, spans: pl.DataFrame) -> Grid:
    words = dict(activations.select("position", "token").rows())
    # A long document is shown around its first mistake, or else its first span.
    first = next(iter(spans.sort(pl.col("outcome") == "true positive", "position")["position"]), 0)
    start = max(0, min(first - MOST_WORDS // 3, len(words) - MOST_WORDS))
    shown = {at: word for at, word in words.items() if start <= at < start + MOST_WORDS}
    readings = []
    for k, outcomes, label in runs.select("k", "outcomes", "predicted_label").rows():
        activity: dict[str, dict[int, list[str]]] = {}
        for module, position, directions in (
            activations.filter(k=k).select("module", "position", "active_in").rows()
        ):
            activity.setdefault(module, {})[position] = directions
        predicted = dict(spans.filter(k=k, predicted=True).select("position", "outcome").rows())
        readings.append(Run(k, outcomes, label, predicted, activity))
    gold = set(spans.filter(gold=True)["position"])
    bidirectional = bool(activations["bidirectional"].any())
    return Grid(
        runs["document_id"][0],
        runs["label"][0],
        shown,
        len(shown) < len(words),
        gold,
        readings,
        bidirectional,
    )
