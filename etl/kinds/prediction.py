"""`attendb predict`: new inputs' predictions, with the sources and tokens that each rested on. Nothing is stored."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from attendb.etl.tasks import Task
from attendb.models.abilities import Askable
from attendb.models.effects.deletion import Deletions, Logits, deletions, logits_by_item, network_in
from attendb.models.effects.outputs import Outputs

SHOWN_LABELS = 5  # of a multi-label model
SHOWN_TOKENS = 3
CHUNK_SEQUENCES = 32

_COLUMNS = {"input": pl.UInt32, "rank": pl.Int64, "label": pl.String, "probability": pl.Float64} | {
    f"{name}_{place}": kind
    for text, number in (("source", "effect"), ("token", "gradient"))
    for place in range(1, SHOWN_TOKENS + 1)
    for name, kind in ((text, pl.String), (number, pl.Float64))
}


def predict_new(task: Task, path: Path, load: Callable[[], Askable], label: str | None) -> pl.DataFrame:
    """One row for each input and predicted label. The input is read, and refused, before the model loads."""
    ids, items = task.read_new(path)
    model = load()
    outputs, references = task.outputs_of(model), task.references(model.exclusive)
    chosen = [] if label is None else task.named_outputs("--label", [label], outputs)
    rows, truncated, unread = [], [], 0
    for start in range(0, len(items), CHUNK_SEQUENCES):
        some = items[start : start + CHUNK_SEQUENCES]
        reached, changed = model.ask(some), [deletions(model, item, references) for item in some]
        truncated += reached.truncated.tolist()
        unread += int((reached.n_read == 0).sum())
        logits = logits_by_item(model, changed)
        shown = [(at, *each) for at, own in enumerate(logits) for each in _shown(model, own[0], chosen)]
        gradients = _gradients(model, [(changed[at].inputs[0], output) for at, _, output, _ in shown])
        for (at, rank, output, probability), tokens in zip(shown, gradients, strict=True):
            sources = _sources(changed[at], logits[at], outputs, name := model.labels[output])
            rows.append([start + at, rank, name, probability, *_strongest(sources), *_strongest(tokens)])
    if unread:
        message = "%s of %s inputs hold no token that the model knows, so their predictions rest on none"
        logging.getLogger("attendb").warning(message, unread, len(items))
    answers = pl.DataFrame(rows, schema=_COLUMNS, orient="row")
    answers = answers if network_in(model) else answers.select(pl.exclude("^(token|gradient)_.*$"))
    source = answers.drop_in_place("input")
    answers = ids[source].hstack(answers).with_columns(truncated=pl.Series(truncated).gather(source))
    return task.with_descriptions(answers)


def _shown(model: Askable, logits: Logits, chosen: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """The rank, output and probability of the `chosen` labels, or else of the likeliest."""
    exact, most = logits.astype(float), SHOWN_LABELS if model.multi_label else 1
    totals = np.logaddexp(0, exact) if model.multi_label else np.logaddexp.reduce(exact)
    probabilities = np.exp(exact - totals)
    for rank, output in enumerate(np.argsort(-exact, kind="stable").tolist(), 1):
        if model.labels[output] in chosen if chosen else rank <= most:
            yield rank, output, float(probabilities[output])


def _sources(item: Deletions, logits: Logits, outputs: Outputs, label: str) -> dict[str, float]:
    """Each with its signed effect. A label that the history holds is explained too, as one that comes again."""
    if label not in outputs.columns:
        return {}
    answers = replace(outputs, targets=[label]).answers(logits, [set(item.held) - {label}])[:, 0]
    return {
        source: float(effect) for source, at in item.places.items() if (effect := answers[0] - answers[at])
    }


def _gradients(model: Askable, asked: Sequence[tuple[Any, int]]) -> list[dict[str, float]]:
    """For each input and output of a network, each distinct token with its largest gradient."""
    found: list[dict[str, float]] = [{} for _ in asked]
    if network := network_in(model):
        from attendb.models.attention.capture import CaptureSettings, capture

        sequences, targets = [each for each, _ in asked], [[output] for _, output in asked]
        units = capture(network, sequences, targets, CaptureSettings(select="all")).units
        for index in (-units.gradient).argsort(kind="stable").tolist():
            found[units.sequence[index]].setdefault(units.token[index], float(units.gradient[index]))
    return found


def _strongest(figures: dict[str, float]) -> Iterator[object]:
    """The cells of SHOWN_TOKENS names, each followed by its figure."""
    ranked = sorted(figures.items(), key=lambda pair: -abs(pair[1]))
    return chain(*[*ranked, *[(None, None)] * SHOWN_TOKENS][:SHOWN_TOKENS])
