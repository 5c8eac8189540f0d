"""Asking a model about pathways, in chunks of bounded work and memory. Each chunk is rows for the warehouse."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from attendb.errors import InputError
from attendb.etl.inference.inferrer import CHUNK_WORK
from attendb.etl.inference.store import Chunk
from attendb.etl.tasks import Case
from attendb.etl.tasks.ages import DAYS_A_YEAR
from attendb.etl.tasks.task import Landmark
from attendb.models.abilities import Askable
from attendb.models.effects import deletion
from attendb.models.effects.deletion import Deletions, Input, age_of, deletions, effects, network_in
from attendb.models.effects.outputs import Outputs
from attendb.models.history import History

BLOCK = 32
"""The targets that are stored, and later fitted, together."""
CHUNK_PATHWAYS, CHUNK_LOGITS, CHUNK_TOKENS = 1024, 4_000_000, 1_000_000
UNKNOWN = "unknown"

Groups = Sequence[Sequence[str]]
"""A pathway's attributes, each with its subgroup."""

_PATHWAY: dict[str, type] = dict.fromkeys(("pathway_id", "content", "stamp", "sex", "input"), str)
_PATHWAY |= {"n_skipped": int, "leaving": bool}
_MEMBER = ("pathway_id", "attribute", "subgroup")
_LANDMARK = pa.struct(
    {"pathway_id": pa.string()}
    | dict.fromkeys(("landmark", "n_codes", "n_visits"), pa.int32())
    | dict.fromkeys(("age_days", "days"), pa.float64())
    | dict.fromkeys(("held", "arrived"), pa.list_(pa.string()))
)


@dataclass(frozen=True)
class _Pathway:
    row: tuple[Any, ...]
    """As in `_PATHWAY`."""
    sex: str | None
    groups: Groups
    deletions: Deletions
    landmarks: Sequence[tuple[Any, ...]] = ()
    inputs: Sequence[Input] = ()


@dataclass(frozen=True)
class Asker:
    """A loaded model with an analysis's settings."""

    model: Askable
    outputs: Outputs
    references: Mapping[str, str]
    landmarks: Callable[[Sequence[Case]], list[Landmark]]
    keeps_rows: bool
    """Whether each pathway's effects are stored, rather than their sums."""
    seed: int
    bands: Sequence[tuple[str, float, float]]
    batch_size: int | None
    marks: Mapping[str, tuple[str, Groups | None, str]]
    """Each pathway's content, its subgroups among the dataset's `groups`, and its stamp."""

    def chunks(self, cases: Iterable[Case]) -> Iterator[Chunk]:
        """A pathway's cases must follow each other."""
        pathways = (self._pathway(list(own)) for _, own in groupby(cases, lambda case: case.pathway_id))
        for some in self._bounded(pathways):
            yield self._rows(some) | self._effects(some, 1)

    def undoing(self, leaving: Iterable[tuple[str, str]]) -> Iterator[tuple[list[str], Chunk]]:
        """The pathways with these ids and stored inputs, and the sums that take them out again."""

        def revived(pathway_id: str, stored: str) -> _Pathway:
            groups, members = json.loads(stored)
            history = History(**members)
            deleted = deletions(self.model, history, self.references)
            return _Pathway((pathway_id,), history.sex, groups, deleted)

        for some in self._bounded(revived(*row) for row in leaving):
            yield [each.row[0] for each in some], self._effects(some, -1)

    def _bounded(self, pathways: Iterable[_Pathway]) -> Iterator[list[_Pathway]]:
        most_tokens: float = CHUNK_TOKENS
        if network := network_in(self.model):
            size = max(sum(x.numel() for x in network.parameters()), 1)
            most_tokens = min(most_tokens, 3 * CHUNK_WORK[network.device.type] / size)
        some, logits, tokens = [], 0, 0
        for pathway in pathways:
            some.append(pathway)
            answers = len(pathway.deletions.held) * len(pathway.groups) + len(pathway.inputs)
            logits += answers * len(self.model.labels)
            tokens += sum(map(_size, [*pathway.deletions.inputs, *pathway.inputs]))
            if len(some) == CHUNK_PATHWAYS or logits >= CHUNK_LOGITS or tokens >= most_tokens:
                yield some
                some, logits, tokens = [], 0, 0
        if some:
            yield some

    def _pathway(self, cases: Sequence[Case]) -> _Pathway:
        if not isinstance(cases[0].input, str):
            cases = [replace(case, input=self.model.binned(case.input)) for case in cases]
        pathway_id, landmarks = cases[0].pathway_id, self.landmarks(cases)
        salt = f"{self.seed}:landmark:{pathway_id}:"
        item = min(landmarks, key=lambda x: hashlib.md5((salt + x.name).encode()).digest()).input
        sex, age = getattr(item, "sex", None), age_of(item)
        bands = (x for x, low, high in self.bands if age is not None and low <= age / DAYS_A_YEAR < high)
        content, own, stamp = self.marks[pathway_id]
        groups = [("age", next(bands, UNKNOWN)), *(own or ())]
        stored = None
        if not (self.keeps_rows or isinstance(item, str)):
            stored = json.dumps([groups, {x.name: getattr(item, x.name) for x in fields(item)}])
        rows, inputs = [], []
        for number, landmark in enumerate(landmarks):
            own_input, tokens = deletion.read(self.model, landmark.input)
            if (arrived := self._arrived(landmark, held := sorted(set(tokens)))) is not None:
                sizes = len(tokens), max(len(getattr(landmark.input, "visits", ())), 1)
                times = age_of(landmark.input), landmark.days
                rows.append((pathway_id, number, *sizes, *times, held, arrived))
                inputs.append(own_input)
        deleted = deletions(self.model, item, self.references)
        row = (pathway_id, content, stamp, sex, stored, deleted.n_skipped, False)
        return _Pathway(row, sex, groups, deleted, rows[::-1], inputs[::-1])  # the longest is the trunk

    @cached_property
    def kinds(self) -> list[set[str]]:
        """For a softmax, the labels that share each probability."""
        columns = self.outputs.columns.items()
        return [{x for x, column in columns if column in own} for own in map(set, self.outputs.rivals)]

    def _arrived(self, landmark: Landmark, held: Sequence[str]) -> list[str] | None:
        """None without follow-up. For a softmax, the next new code of each kind, with those that tie with it."""
        if not landmark.later:
            return None
        if not self.outputs.can_be_held:
            return list(landmark.later[0])
        if self.model.rates and landmark.days is None:
            raise InputError(
                "A model of rates needs the age at every visit. Give the dataset ages or birth dates."
            )
        if not self.kinds:
            return sorted(set(landmark.later[0]).difference(held))
        news = (
            next(filter(None, (kind.intersection(x).difference(held) for x in landmark.later)), ())
            for kind in self.kinds
        )
        return sorted(code for new in news for code in new) or None

    def _rows(self, pathways: Sequence[_Pathway]) -> Chunk:
        rows = [row for each in pathways for row in each.landmarks]
        # Arrow takes lists far more quickly than polars does.
        landmarks = pl.DataFrame(pa.RecordBatch.from_struct_array(pa.array(rows, _LANDMARK)))
        logits = deletion.logits_of(self.model, [x.inputs for x in pathways if x.inputs], self.batch_size)
        answers = self.outputs.answers(logits, [held for *_, held, _ in rows])
        blocks = [
            landmarks.select("pathway_id", "landmark").with_columns(
                block=start // BLOCK, answers=pl.Series(answers[:, start : start + BLOCK]).arr.to_list()
            )
            for start in range(0, answers.shape[1], BLOCK)
        ]
        members = [(x.row[0], *group) for x in pathways for group in [("sex", x.sex or UNKNOWN), *x.groups]]
        return {
            "effect_pathway_facts": pl.DataFrame([x.row for x in pathways], _PATHWAY, orient="row"),
            "effect_member_facts": pl.DataFrame(members, _MEMBER, orient="row"),
            "landmark_facts": landmarks,
            "landmark_answer_facts": pl.concat(blocks),
        }

    def _effects(self, pathways: Sequence[_Pathway], sign: int) -> Chunk:
        found = effects(self.model, [x.deletions for x in pathways], self.outputs, self.batch_size)
        if self.keeps_rows:
            keys = [(x.row[0], source) for x in pathways for source in x.deletions.places]
            values = np.concatenate(found)
            frame = pl.DataFrame(keys, {"pathway_id": str, "source": str}, orient="row")
            return {"effect_row_facts": self._flat(frame, np.isfinite(values), effect=values)}
        sums = [(x.sex, *own, source) for x in pathways for own in x.groups for source in x.deletions.places]
        cells = {key: row for row, key in enumerate(dict.fromkeys(sums))}
        n = np.zeros((len(cells), len(self.outputs.targets)), np.int32)
        total = np.zeros(n.shape)
        for pathway, own in zip(pathways, found, strict=True):
            for group in pathway.groups:
                rows = [cells[pathway.sex, *group, source] for source in pathway.deletions.places]
                n[rows] += np.isfinite(own)
                total[rows] += np.nan_to_num(own)
        columns = dict.fromkeys(("sex", "attribute", "subgroup", "source"), str)
        frame = pl.DataFrame(list(cells), columns, orient="row")
        return {"effect_sum_facts": self._flat(frame, n > 0, n=sign * n, total=sign * total)}

    def _flat(self, keys: pl.DataFrame, present: NDArray[np.bool_], **tables: NDArray[Any]) -> pl.DataFrame:
        """A row for each `present` cell of `tables`, [key, target]. They go by target, to keep a block together."""
        target, key = present.T.nonzero()
        names = pl.Series(self.outputs.targets, dtype=pl.Categorical)
        columns = {name: table[key, target] for name, table in tables.items()}
        rows = keys.cast(pl.Categorical)[key]
        return rows.with_columns(target=names[target], block=target // BLOCK, **columns)


def _size(own: Input) -> int:
    return sum(map(len, own.visits)) if isinstance(own, History) else len(own)
