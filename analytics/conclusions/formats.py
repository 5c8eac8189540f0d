"""How numbers, names and lists are written, so that one figure reads the same everywhere."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from attendb.analytics.conclusions.tables import Row

MISSING = "–"
Number = float | None
Spelling = Callable[[Number], str]


def decimal(value: Number, places: int = 2) -> str:
    return MISSING if value is None else f"{value:z.{places}f}".replace("-", "−")


def score(value: Number) -> str:
    """A score of at most 1, which is never called perfect unless it is so."""
    return ">0.99" if value and 0.995 <= value < 1 else decimal(value)


def signed(value: Number, places: int = 2) -> str:
    return ("+" if value and round(value, places) > 0 else "") + decimal(value, places)


def gap(value: Number) -> str:
    """A difference between two scores. A third decimal shows on which side of zero a small one lies."""
    return signed(value, 3 if value and abs(value) < 0.0095 else 2)


def people(n: int | None, floor: int) -> str:
    """A count that was rounded down to a multiple of `floor`, as all that it may stand for."""
    if n is None or floor == 1:
        return count(n)
    return f"{n:,}–{n + floor - 1:,}" if n else f"under {floor}"


def significant(value: Number, digits: int = 3) -> str:
    """For weights and gradients, whose scale is not known beforehand."""
    if not value:
        return decimal(value, 0)
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return decimal(value, max(places, 0)) if places <= 8 else f"{value:.{digits - 1}e}".replace("-", "−")


def percent(share: Number) -> str:
    """Whole percents, but never none or all unless it is so."""
    if share is None:
        return MISSING
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def p_value(p: Number) -> str:
    return MISSING if p is None else "<0.001" if p < 0.001 else decimal(p, 3 if p < 0.1 else 2)


def times(value: Number) -> str:
    """An odds ratio or the like, to two digits."""
    return significant(value and float(f"{value:.2g}"), 2)


def ratio(effect: Number) -> str:
    """An effect is the logarithm of one."""
    return times(None if effect is None else math.exp(min(effect, 700)))


def interval(value: Number, low: Number, high: Number, spell: Spelling = score, unit: str = "") -> str:
    return spell(value) + unit + ("" if low is None or high is None else f" ({spell(low)} to {spell(high)})")


def bounded(row: Row, column: str, spell: Spelling = score, unit: str = "") -> str:
    return interval(row[column], row.get(f"{column}_low"), row.get(f"{column}_high"), spell, unit)


_SPELLINGS: dict[tuple[str, ...], Spelling] = {
    ("sensitivity", "specificity", "ppv", "prevalence", "accuracy"): percent,
    ("gain",): gap,
    ("observed_expected", "slope"): decimal,
    ("brier", "net_benefit"): partial(decimal, places=3),
}


def spelling(metric: str) -> Spelling:
    return next((spell for end, spell in _SPELLINGS.items() if metric.endswith(end)), score)


def figure(row: Row, unit: str = "") -> str:
    """A row of `model_scores` or `group_scores`, with its interval."""
    return interval(row["value"], row["low"], row["high"], spelling(row["metric"]), unit)


def flag_rates(sensitivity: Row, specificity: Row, cases: str) -> str:
    """A released rate can lie far from the exact one, so neither is quoted without its interval."""
    value, low, high = (
        None if (x := specificity[end]) is None else 1 - x for end in ("value", "high", "low")
    )
    return f"flags {figure(sensitivity)} of {cases} and {interval(value, low, high, percent)} of the rest"


def named(row: Row, column: str) -> str:
    """A code beside its name."""
    label = row.get(f"{column}_label")
    return f"“{label}” (`{row[column]}`)" if label and label != row[column] else f"`{row[column]}`"


def some(items: Sequence[str], most: int = 3) -> str:
    return listed([*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items)


def count(n: int | None, noun: str = "") -> str:
    if n is None:
        return MISSING
    return f"{n:,} {noun}{'s' if noun and n != 1 else ''}".rstrip()


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    *others, last = [str(item) for item in items] or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def wrapped(text: str, width: int) -> str:
    """Text in lines that fit a figure. SVG cannot hold control characters."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.fill(text, width, max_lines=8, placeholder="…")
