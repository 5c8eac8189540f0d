"""Taking a module's knowledge away, while the module goes on competing.

A gazetteer then matches nothing. Any other module reads, on each token, what it would read of a random token of
the training texts. Shuffling within the document would not do: it keeps the words that a classifier goes by.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from attendb.models.files import replacing
from attendb.models.mirim.document import Document
from attendb.models.mirim.inference import Run, runs
from attendb.models.mirim.modules import Gazetteer
from attendb.models.mirim.network import Mirim
from attendb.models.progress import Progress, silent

StandIns = Mapping[str, Tensor]
"""For each module, the (rows, size) inputs that can take the place of a token's own."""
POOL = 1024


@torch.no_grad()
def draw_stand_ins(model: Mirim, train: Sequence[Document]) -> dict[str, Tensor]:
    drawn = {}
    for source in model.sources:
        if isinstance(source, Gazetteer):
            rows = np.zeros(1, dtype=np.int64)
        else:
            rows = np.random.default_rng(0).permutation(np.concatenate(source.rows(train, silent)))[:POOL]
        drawn[source.config.name] = source(rows).cpu()
    return drawn


def kept_stand_ins(model: Mirim, folder: Path, train: Callable[[], Sequence[Document]]) -> StandIns:
    """They are drawn once and kept with the weights, so that new documents change no old one's results."""
    path = folder / "stand_ins.safetensors"
    with suppress(OSError, SafetensorError):
        return load_file(path)
    drawn = draw_stand_ins(model, train())
    with replacing(path) as file:
        file.write(save(drawn))
    return drawn


def stand_in_rows(document: Document, pool: int) -> Any:
    """One for each token, from the text alone."""
    digest = hashlib.sha256(repr(list(document.tokens)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest)).integers(pool, size=len(document.tokens))


def scores_without(model: Mirim, run: Run, module: int, stand_ins: StandIns) -> Tensor:
    pool, inputs = stand_ins[model.config.modules[module].name], list(run.inputs)
    rows = np.concatenate([stand_in_rows(document, len(pool)) for document in run.documents])
    inputs[module] = pool[rows].to(model.device)
    drive = model.drive(inputs, [len(document.tokens) for document in run.documents])
    return model.scores(model.cell(drive, model.config.k), drive.present)


@torch.no_grad()
def answers_of(
    model: Mirim, documents: Sequence[Document], stand_ins: StandIns, progress: Progress = silent
) -> Iterator[tuple[int, str | None, Any]]:
    """Each document's index with its answer: intact (None), and without each module that has stand-ins."""
    for run in runs(model, model.examples(documents, progress)):
        found: dict[str | None, Sequence[Any]] = {None: run.answers}
        for index, module in enumerate(model.config.modules):
            if module.name in stand_ins:
                found[module.name] = model.head.decode(
                    scores_without(model, run, index, stand_ins), run.documents
                )
        for name, answers in found.items():
            yield from ((at, name, answer) for at, answer in zip(run.indices.tolist(), answers, strict=True))
