"""Which output of a model trained elsewhere stands for each of a dataset's labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from attendb.errors import StudyError

LISTED = 10


@dataclass(frozen=True)
class Labels:
    """The pairs that the study gives for the model at `key`."""

    key: str
    given: Mapping[str, str | int] = field(default_factory=dict)


def listed(names: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in names[:LISTED]) + (", …" if len(names) > LISTED else "")


def _spelled_alike(label: str, outputs: Sequence[str]) -> int | None:
    if label in outputs:
        return outputs.index(label)
    alike = [index for index, output in enumerate(outputs) if output.casefold() == label.casefold()]
    return alike[0] if len(alike) == 1 else None


def match_labels(
    labels: Sequence[str], outputs: Sequence[str], given: Mapping[str, str | int], key: str
) -> dict[str, int]:
    """As `given`; the rest by name, in any case, or as indices if the outputs have no names. Some may be left."""
    numbers = {str(index): index for index in range(len(outputs))}
    rest = [label for label in labels if label not in given]
    named = {label: index for label in rest if (index := _spelled_alike(label, outputs)) is not None}
    unnamed = all(re.fullmatch(rf"(?i)(label_?)?{index}", output) for index, output in enumerate(outputs))
    matched = named or {label: numbers[label] for label in rest if unnamed and label in numbers}
    for label, output in given.items():
        index = _spelled_alike(output, outputs) if isinstance(output, str) else numbers.get(str(output))
        if index is None:
            raise StudyError(
                f"{key}.labels.{label}: the model has no label `{output}`. "
                f"Use one of {listed(outputs)}, or an index from 0 to {len(outputs) - 1}."
            )
        matched[label] = index
    return matched
