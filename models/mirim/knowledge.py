"""What becomes of an answer when a module's knowledge is taken away, while the module goes on competing.

A gazetteer is then empty. Any other module reads, on each token, what it would read of a random token of
the training texts. Shuffling within the document would not do: it keeps the words that a classifier goes by.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from attendb.models.files import replacing
from attendb.models.mirim.document import Document
from attendb.models.mirim.inference import Run, runs
from attendb.models.mirim.leave_one_out import total_variation
from attendb.models.mirim.network import Mirim
from attendb.models.mirim.tags import covered

StandIns = Mapping[str, Tensor]
"""For each module, the (rows, size) inputs that can take the place of a token's own."""
SHOWN_TOKENS = 5
_ANSWER = {"document": int, "label": str, "probability": float, "start_char": int, "end_char": int}
REASONS = {"active_modules": str, "needed_modules": str, "rested_on": str, "tvd": float, "at_tokens": str}


@torch.no_grad()
def draw_stand_ins(model: Mirim, train: Sequence[Document]) -> dict[str, Tensor]:
    return {source.config.name: source(source.stand_ins(train)).cpu() for source in model.sources}


def kept_stand_ins(model: Mirim, folder: Path, train: Callable[[], Sequence[Document]]) -> StandIns:
    """They are drawn once and kept with the weights, so that new documents change no old one's results."""
    path = folder / "stand_ins.safetensors"
    with suppress(OSError, SafetensorError):
        return load_file(path)
    drawn = draw_stand_ins(model, train())
    with replacing(path) as file:
        file.write(save(drawn))
    return drawn


def generator_of(key: object) -> np.random.Generator:
    """Random numbers that depend on nothing else, such as the other documents of a batch."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()))


def scores_without(run: Run, module: str, stand_ins: StandIns) -> Tensor:
    model, pool, inputs = run.model, stand_ins[module], list(run.inputs)
    rows = [generator_of(list(d.tokens)).integers(len(pool), size=len(d.tokens)) for d in run.documents]
    inputs[model.names.index(module)] = pool[np.concatenate(rows)].to(model.device)
    drive = model.drive(inputs, [len(own) for own in rows])
    return model.scores(model.cell(drive, model.config.k), drive.present)


@torch.no_grad()
def answers_of(
    model: Mirim, documents: Sequence[Document], stand_ins: StandIns
) -> dict[str | None, list[Any]]:
    """The documents' answers: intact (None), and without each module that has stand-ins."""
    found: dict[str | None, list[Any]] = {name: [None] * len(documents) for name in (None, *stand_ins)}
    for run in runs(model, model.examples(documents)):
        for name, own in found.items():
            answers = run.answers if name is None else run.decode(scores_without(run, name, stand_ins))
            for index, answer in zip(run.indices, answers, strict=True):
                own[index] = answer
    return found


@torch.no_grad()
def explain_mirim(model: Mirim, documents: Sequence[Document], stand_ins: StandIns) -> pl.DataFrame:
    """A row for each text's label, or for each span found in it, with the index of its `document`."""
    rows = [row for run in runs(model, model.examples(documents)) for row in _answers(run, stand_ins)]
    return pl.DataFrame(rows, _ANSWER | REASONS)


def _answers(run: Run, stand_ins: StandIns) -> Iterator[dict[str, Any]]:
    names = run.model.names
    without = [scores_without(run, name, stand_ins) for name in names]
    remaining = [run.decode(scores) for scores in without]
    # (M, B, T), or (M, B, 1) for a label
    tvds = total_variation(torch.stack(without), run.scores).cpu().numpy()
    # (B, T, M): the selection where the module was active in some direction, else -1
    selected = run.by_token(run.trace.selection.where(run.trace.active, -1.0)).amax(1).numpy()

    def reasons(row: int, positions: list[int], tvd: Any, lost: list[bool]) -> dict[str, Any]:
        """Of the answer at these tokens. `tvd` and `lost` say what taking each module away does to it."""
        strength = selected[row, positions]
        n_read, by_tvd = (strength >= 0).sum(0), np.argsort(-tvd, kind="stable")
        busiest = [names[m] for m in sorted(by_tvd, key=lambda m: -n_read[m]) if n_read[m]]
        needed = [m for m in by_tvd if lost[m]]
        cells = {"document": run.indices[row], "active_modules": ", ".join(busiest) or None}
        if needed:
            first = needed[0]
            strongest = np.argsort(-strength[:, first], kind="stable")[: min(n_read[first], SHOWN_TOKENS)]
            tokens = " ".join(run.documents[row].tokens[positions[at]] for at in sorted(strongest))
            cells |= {"needed_modules": ", ".join(names[m] for m in needed), "rested_on": names[first]}
            cells |= {"tvd": float(tvd[first]), "at_tokens": tokens or None}
        return cells

    for row, (document, answer) in enumerate(zip(run.documents, run.answers, strict=True)):
        if run.model.config.task == "classification":
            lost = [labels[row] != answer for labels in remaining]
            cells = reasons(row, [*range(len(document.tokens))], tvds[:, row, 0], lost)
            yield cells | {"label": answer, "probability": float(run.probabilities[row])}
        else:
            for span in answer:
                positions, lost = covered(document, span), [span not in spans[row] for spans in remaining]
                cells = reasons(row, positions, tvds[:, row, positions].mean(1), lost)
                yield cells | {"label": span.label, "start_char": span.start, "end_char": span.end}
