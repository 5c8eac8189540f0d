"""A history or text without each of its tokens in turn, and what that does to the model's answer."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.effects.families import family_logits
from attendb.models.effects.outputs import Outputs
from attendb.models.effects.tree import shared_start
from attendb.models.history import History

Item = History | str


@dataclass(frozen=True)
class Deletions:
    held: list[str]
    sequences: list[Encoded]
    """The intact one first."""
    places: dict[str, int]
    """Each source's place in `sequences`. One that the model does not read is left at 0."""
    n_skipped: int = 0
    """Deletions that would leave nothing."""


def read(model: AuditedModel, item: Item) -> tuple[Encoded, list[str]]:
    """The model's input, and the distinct tokens that `item` holds."""
    encoded = model.encode(item)
    tokens = encoded.tokens if isinstance(item, str) else (x for v in model.binned(item).visits for x in v)
    return encoded, sorted(set(tokens))


def deletions(model: AuditedModel, item: Item, references: Mapping[str, str]) -> Deletions:
    """A token among `references` is not deleted: its reference level takes its place."""
    intact, held = read(model, item)
    sources = [token for token in held if references.get(token) != token]
    if isinstance(item, str):
        changed = {token: _text_without(intact, token) for token in sources if len(held) > 1}
    else:
        whole = model.binned(item)
        if whole.now is None:  # or else deleting the newest code would measure getting younger
            whole = replace(whole, now=next((age for age in reversed(whole.ages) if age is not None), None))
        history = _as_read(model, whole, intact)
        seen = {code for visit in history.visits for code in visit}
        changed = {}
        for token in sources:
            if token not in seen:
                changed[token] = intact
            elif token in references:
                changed[token] = model.encode(history.replacing(token, references[token]))
            elif len(seen) > 1:
                changed[token] = model.encode(history.without(token))
    sequences, places = [intact], {}
    for token, encoded in changed.items():
        places[token] = 0 if _same(encoded, intact) else len(sequences)
        sequences += [encoded] * bool(places[token])
    return Deletions(held, sequences, places, len(sources) - len(places))


def effects(
    model: AuditedModel, asked: Sequence[Deletions], outputs: Outputs, batch_size: int | None = None
) -> list[NDArray[np.float32]]:
    """For each of `asked`, intact minus deleted: [source, target]. It is NaN for a target that is held."""
    logits = family_logits(model, [each.sequences for each in asked], batch_size)
    found = []
    for each, own in zip(asked, logits.split([len(each.sequences) for each in asked]), strict=True):
        answers = outputs.answers(own, [each.held])
        found.append(answers[0] - answers[list(each.places.values())])
    return found


def _same(a: Encoded, b: Encoded) -> bool:
    return len(a) == len(b) == shared_start(a, b)


def _text_without(encoded: Encoded, token: str) -> Encoded:
    for unit in reversed([unit for unit, text in enumerate(encoded.tokens) if text == token]):
        encoded = encoded.without(unit)
    return encoded


def _as_read(model: AuditedModel, history: History, intact: Encoded) -> History:
    """Without the codes that lie past the model's limit, so that none slides in when another is deleted.

    Only the model knows its limit and which end it keeps, so this finds the most that can go unnoticed.
    """
    codes = [code for visit in history.visits for code in visit]
    start, stop, places = 0, len(codes), range(len(codes))

    def part(kept: Callable[[int], bool]) -> History:
        place = count()
        return history.keeping([[kept(next(place)) for _ in visit] for visit in history.visits])

    def noticed(start: int, stop: int) -> bool:
        return not _same(model.encode(part(range(start, stop).__contains__)), intact)

    if stop > 1 and not noticed(1, stop):
        start = bisect_left(places, True, key=lambda start: noticed(start, stop)) - 1
    if stop - start > 1 and not noticed(start, stop - 1):
        stop = bisect_left(places, True, start + 1, key=lambda stop: not noticed(start, stop))
    always = set(intact.tokens) - set(codes[start:stop])  # such as Delphi's token for the sex
    cut = {place for place in places if not start <= place < stop and codes[place] not in always}
    # Codes that it would not read in any case stay, since they may date the history.
    if cut and (
        intact.truncated or {codes[x] for x in cut} & set(model.encode(part(cut.__contains__)).tokens)
    ):
        return part(lambda place: place not in cut)
    return history
