"""Running a model on cases, in chunks of bounded work and memory."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.etl.inference.store import Chunk, Worker
from attendb.etl.runs import Unit
from attendb.etl.tasks import Case, CaseFile
from attendb.etl.tasks.cases import IDS

if TYPE_CHECKING:
    from attendb.models.attention.encoded import Encoded
    from attendb.models.attention.model import AuditedModel

CHUNK_SEQUENCES = 1024
CHUNK_WEIGHTS = 16_000_000  # bounds the memory of a chunk, even if all of its sequences turn out correct
MATRICES_PER_LAYER = {"layers": 1, "attention x gradient": 1, "heads": 12}
# Tokens times parameters: some seconds' work, so that a large model reports progress and commits as often.
CHUNK_WORK = {"cpu": 3e11, "cuda": 3e13}


@dataclass(frozen=True)
class Inferrer:
    """A loaded model with an audit's settings."""

    model: "AuditedModel"
    labels: Mapping[str, int]
    settings: Mapping[str, Any]
    """The fields of `CaptureSettings`."""
    logits: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)
    """Those that are stored already, by sequence_id."""
    wanted: Collection[str] = ()
    """The sequences whose logits a chunk is to hold."""

    def weights(self, sequence: "Encoded") -> int:
        """How many it would store, roughly: the head count is not known before the model runs."""
        lenses, size = self.settings["lenses"], len(sequence.tokens)
        matrices = 1 + sum(self.model.n_layers * MATRICES_PER_LAYER.get(lens, 0) or 1 for lens in lenses)
        return matrices * (size * (size + 1) // 2 if self.model.causal else size**2)

    def chunks(self, cases: Iterable[Case]) -> Iterator[Chunk]:
        held: list[tuple[Case, Encoded]] = []
        most_tokens = CHUNK_WORK[self.model.device.type] / sum(x.numel() for x in self.model.parameters())
        weights = tokens = 0
        for case in cases:
            encoded = self.model.encode(case.input)
            held.append((replace(case, input=None), encoded))  # a history may be far longer than what is read
            weights += self.weights(encoded)
            tokens += len(encoded)
            if len(held) == CHUNK_SEQUENCES or weights >= CHUNK_WEIGHTS or tokens >= most_tokens:
                yield self._infer(held)
                held, weights, tokens = [], 0, 0
        if held:
            yield self._infer(held)

    def _infer(self, held: list[tuple[Case, "Encoded"]]) -> Chunk:
        from attendb.models.attention.capture import CaptureSettings, capture

        cases, encoded = [case for case, _ in held], [sequence for _, sequence in held]
        known = [{self.labels[x]: x for x in case.targets if x in self.labels} for case in cases]
        ids, settings = [case.sequence_id for case in cases], CaptureSettings(**self.settings)
        stored = {row: self.logits[x] for row, x in enumerate(ids) if x in self.logits}
        captured = capture(self.model, encoded, [list(own) for own in known], settings, stored)
        best = zip(cases, known, captured.sequences.target.tolist(), strict=True)
        sequences = pl.DataFrame(vars(captured.sequences)).with_columns(
            *(pl.Series(name, [getattr(case, name) for case in cases]) for name in IDS),
            target=pl.Series([own.get(index, case.targets[0]) for case, own, index in best], dtype=pl.String),
            truncated=pl.Series([sequence.truncated for sequence in encoded]),
        )
        wanted, triplets = [x in self.wanted for x in ids], dict(vars(captured.triplets))
        lenses = triplets.pop("lenses")
        return {
            "sequences": sequences,
            "logits": sequences.select("sequence_id", "truncated", logits=captured.logits).filter(wanted),
            "units": pl.DataFrame(vars(captured.units), schema_overrides={"token": pl.String}),
            "triplets": pl.DataFrame(triplets | lenses),
        }


def infer_here(unit: Unit, inferrer: Worker, pending: CaseFile, store: Callable[[Chunk], object]) -> None:
    """Each chunk is stored by a second thread while the next is inferred."""
    label, done = f"Inferring {unit.name}", 0
    unit.workspace.progress(label, done, pending.count)
    with ThreadPoolExecutor(1) as writer:
        storing: Future[object] = writer.submit(lambda: None)
        for chunk in inferrer.chunks(pending):
            storing.result()
            storing = writer.submit(store, chunk)
            done += len(next(iter(chunk.values())))
            unit.workspace.progress(label, done, pending.count)
        storing.result()
