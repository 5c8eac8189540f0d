"""The report as one HTML file, whose policy lets nothing run or load but its own style and script."""

import base64
import hashlib
import inspect
import json
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from attendb.analytics.conclusions import accounts, formats, introduction, of_knowledge, significance
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.of_links import odds
from attendb.analytics.conclusions.tables import Row, Tables
from attendb.analytics.disclosure import Key
from attendb.analytics.disclosure.control import Disclosure
from attendb.analytics.report import (
    audit_charts,
    effect_charts,
    listings,
    metrics,
    model_charts,
    network,
    summary,
)
from attendb.analytics.report.style import Chart, house_style

_HERE = Path(__file__).parent
Examples = Mapping[Key, list[Row]]
"""Single records of each audit and ablation, from example_*.sql. They pass no disclosure control."""


@dataclass(frozen=True)
class Review:
    """What the study file tells a review, beside the results."""

    description: str | None = None
    intended_use: str | None = None
    limits: str | None = None
    max_patient_drop: float | None = None
    """None if the study has no checks."""
    required: Sequence[tuple[str, bool]] = ()
    """Each query of the checks, and whether it passes. Only the private page quotes them."""
    last_run: str | None = None
    """How the last run ended, unless the page is made by a run."""
    target_labels: Mapping[str, str] = field(default_factory=dict)


@house_style()
def render(
    disclosure: Disclosure, title: str, examples: Examples | None = None, review: Review | None = None
) -> str:
    """The whole page. With `examples` it is the private one, and says so.

    It shows its own hash: SHA-256 of the page with that hash taken out.
    """
    review, blank = review or Review(), secrets.token_hex(32)
    tables = Tables(disclosure.tables, disclosure.floor)
    style, script = _joined("*.css"), _joined("*.js")
    policy = (
        f"default-src 'none'; img-src data:; style-src {_source(style)}; script-src {_source(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    page = _environment().get_template("page.html").render(
        title=title, review=review, tables=tables, floor=disclosure.floor, sections=summary.sections(tables),
        examples=examples, private=examples is not None,
        digest=blank, policy=policy, style=Markup(style), script=Markup(script),
    )  # fmt: skip
    return page.replace(blank, hashlib.sha256(page.replace(blank, "").encode()).hexdigest())


def _joined(pattern: str) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted((_HERE / "assets").glob(pattern)))


def _source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _address(chart: Chart) -> str:
    """As an image, an SVG runs nothing and keeps its ids and styles to itself. Its text stays searchable."""
    svg = chart.svg()
    compact = re.sub(r"\s+", " ", svg[svg.index("<svg") :])
    return "data:image/svg+xml," + quote(compact, safe=" =:/;,().-")


def _prose(text: str) -> Markup:
    """A message in which `this` is a name."""
    return Markup(re.sub("`([^`]*)`", r"<code>\1</code>", str(escape(text))))


def _scores_by(rows: Iterable[Row], column: str, keys: list[object]) -> list[str]:
    """For each key, the score with its interval of the row that has it in `column`."""
    found = {row[column]: formats.figure(row) for row in rows if row["value"] is not None}
    return [found.get(key, formats.MISSING) for key in keys]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= dict(inspect.getmembers(formats, inspect.isfunction))
    environment.filters |= {"address": _address, "prose": _prose, "scores_by": _scores_by, "odds": odds}
    environment.filters |= {"fromjson": json.loads, "share": partial(formats.bounded, spell=formats.percent)}
    environment.filters["filled"] = lambda rows: {key for row in rows for key in row if row[key] is not None}
    words = accounts, formats, introduction, of_knowledge, significance, Model, zip
    parts = audit_charts, effect_charts, model_charts, listings, metrics, network, summary
    environment.globals |= {own.__name__.rpartition(".")[2]: own for own in (*words, *parts)}
    return environment
