"""The files that say how a model from elsewhere spells codes and measured values."""

from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError

from attendb.errors import InputError
from attendb.etl.tables.files import read_text
from attendb.models.bins import Bins, bin_token


class _Named(BaseModel):
    edges: list[FiniteFloat]
    tokens: list[str]


def read_vocabulary(path: Path) -> dict[str, int]:
    try:
        return TypeAdapter(dict[str, int]).validate_json(read_text(path), strict=True)
    except ValidationError:
        raise InputError(
            f'{path} is not a JSON object from token to id, such as {{"I10": 7}}. Write it as one.'
        ) from None


def read_bins(path: Path) -> Bins:
    try:
        given = TypeAdapter(dict[str, _Named | list[FiniteFloat]]).validate_json(read_text(path), strict=True)
    except ValidationError:
        raise InputError(
            f'{path} is not a JSON object from a code to the edges of its bins, such as {{"LAB//K": [3.5, 5.1]}} '
            'or {"LAB//K": {"edges": [5.1], "tokens": ["K_normal", "K_high"]}}. Write it as one.'
        ) from None
    edges, tokens = {}, {}
    for code, bins in given.items():
        own = edges[code] = bins if isinstance(bins, list) else bins.edges
        tokens[code] = (
            [bin_token(code, n + 1) for n in range(len(own) + 1)] if isinstance(bins, list) else bins.tokens
        )
        if any(low > high for low, high in pairwise(own)) or len(tokens[code]) != len(own) + 1:
            raise InputError(
                f"{path}: `{code}` needs rising edges, and one more token than edges. Correct it."
            )
    return Bins(edges, tokens)
