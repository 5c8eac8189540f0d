"""A history or text without each of its tokens in turn, and what that does to the model's answer."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from attendb.models.abilities import Askable
from attendb.models.attention.encoded import Encoded, shared_start
from attendb.models.effects.outputs import Outputs
from attendb.models.history import History

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

Logits = NDArray[np.float32]
Input = Encoded | History
"""What a model is run on: a network on what it has encoded, and any other on the history."""


@dataclass(frozen=True)
class Deletions:
    held: list[str]
    inputs: list[Input]
    """The intact one first."""
    places: dict[str, int]
    """Each source's place in `inputs`. One that the model does not read is left at 0."""
    n_skipped: int = 0
    """Deletions that would leave nothing."""


def network_in(model: Any) -> "AuditedModel | None":
    """The model if it is a network, or the one that it is a variant of. That reads what the model has `binned`."""
    if model is None or hasattr(model, "encode"):
        network: AuditedModel | None = model
        return network
    return network_in(getattr(model, "inner", None))


def age_of(item: History | str) -> float | None:
    """In days, at the time of asking."""
    if isinstance(item, str):
        return None
    return next((age for age in (item.now, *reversed(item.ages)) if age is not None), None)


def read(model: Askable, item: History | str) -> tuple[Input, list[str]]:
    """The model's input, and the tokens that `item` holds."""
    network = network_in(model)
    if isinstance(item, str):
        assert network, "only networks read texts"
        encoded = network.encode(item)
        return encoded, list(encoded.tokens)
    item = model.binned(item)
    return network.encode(item) if network else item, [code for visit in item.visits for code in visit]


def logits_of(model: Askable, families: Sequence[Sequence[Any]], batch_size: int | None = None) -> Logits:
    """[input, label], family after family. A family is inputs that differ little from its first."""
    if network := network_in(model):
        from attendb.models.effects.families import family_logits

        return family_logits(network, families, batch_size).numpy()
    inputs = [each for family in families for each in family]
    size = batch_size or max(len(inputs), 1)
    parts = (model.ask(inputs[start : start + size]).logits for start in range(0, len(inputs), size))
    return np.concatenate([np.empty((0, len(model.labels))), *parts]).astype(np.float32)


def deletions(model: Askable, item: History | str, references: Mapping[str, str]) -> Deletions:
    """A token among `references` is not deleted: its reference level takes its place."""
    intact, tokens = read(model, item)
    held, changed = sorted(set(tokens)), dict[str, Input]()
    sources = [token for token in held if references.get(token) != token]
    if isinstance(item, str):
        assert isinstance(intact, Encoded)
        for token in sources if len(held) > 1 else ():
            changed[token] = intact.without(*(unit for unit, text in enumerate(tokens) if text == token))
    else:
        history, network = model.binned(item), network_in(model)
        if history.now is None:  # or else deleting the newest code would measure getting younger
            history = replace(history, now=age_of(history))
        if network and isinstance(intact, Encoded):
            history = _as_read(network, history, intact)
        seen = {code for visit in history.visits for code in visit}
        for token in sources:
            if token not in seen:
                changed[token] = intact
            elif token in references or len(seen) > 1:
                other = references.get(token)
                without = history.replacing(token, other) if other else history.without(token)
                changed[token] = network.encode(without) if network else without
    inputs, places = [intact], {}
    for token, own in changed.items():
        places[token] = 0 if _same(own, intact) else len(inputs)
        inputs += [own] * bool(places[token])
    return Deletions(held, inputs, places, len(sources) - len(places))


def logits_by_item(model: Askable, items: Sequence[Deletions], batch_size: int | None = None) -> list[Logits]:
    logits = logits_of(model, [each.inputs for each in items], batch_size)
    return np.split(logits, np.cumsum([len(each.inputs) for each in items])[:-1])


def effects(
    model: Askable, items: Sequence[Deletions], outputs: Outputs, batch_size: int | None = None
) -> list[Logits]:
    """For each item, intact minus deleted: [source, target]. It is NaN for a target that is held."""
    found = []
    for each, logits in zip(items, logits_by_item(model, items, batch_size), strict=True):
        answers = outputs.answers(logits, [each.held])
        found.append(answers[0] - answers[list(each.places.values())])
    return found


def _same(a: Input, b: Input) -> bool:
    return isinstance(a, Encoded) and isinstance(b, Encoded) and len(a) == len(b) == shared_start(a, b)


def _as_read(model: "AuditedModel", history: History, intact: Encoded) -> History:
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
