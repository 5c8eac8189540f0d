"""The workbook that an expert fills in: the paper's "gradient" and "other" lists, and a grid between them.
A follow-up lists the pairs of G′ that the expert's answers leave open.

Codes stand in alphabetical order and no weight is shown, so that the model cannot lead the expert.
"""

import io
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from attendb.analytics.disclosure import Key
from attendb.analytics.disclosure.policy import Frames
from attendb.analytics.experts import NEVER_ASKED, PAIR, undirected
from attendb.errors import InputError, StudyError
from attendb.etl.audit.graph import SUBGRAPH
from attendb.etl.effects.links import LINKS
from attendb.etl.experts.sheets import FOLLOW_UP, GRADIENT, LEFT, OTHER, REST, TOP
from attendb.etl.release.disclosed import disclosed
from attendb.etl.release.outline import Outline
from attendb.etl.release.outputs import check_output, write_outputs
from attendb.etl.release.xlsx import add_sheet, add_table
from attendb.etl.study.base import suggest
from attendb.etl.visits.icd import code_label, is_category

log = logging.getLogger("attendb")

ANSWERS = ["related", "unrelated", "unsure"]
MOST_COLUMNS = 16_384 - LEFT
HOW_TO_ANSWER = (
    "Choose `related` where the two belong together in practice: by comorbidity, cause, treatment, clinical "
    "consequence or coding habit. Direction does not matter.",
    "To say how strongly, type a number instead: from just above 0 for a weak link to 1 for a certain one.",
    "Choose `unrelated` for a pair that you reject.",
    "An empty cell, or `unsure`, counts as never asked. It is not taken for a no.",
)
ABOUT_A_LINK = (
    "Choose `related` where a patient who has had the source is, in practice, more likely or less likely to get the "
    "target later. Direction matters."
)
HOW_TO_USE_THE_GRID = (
    "On the sheet `links`, each row is a code of the list `other` and each column a code of the list `gradient`. "
    "The last rows pair the codes of `gradient` with one another; skip their dark cells.",
    f"The column `{REST}` answers for every cell that you leave empty in that row.",
    "Keep the first three rows as they are.",
)
TEXT = {"num_format": "@", "valign": "top", "text_wrap": True}  # or else a retyped 007 becomes 7
FAINT = TEXT | {"font_color": "#595959", "bg_color": "#EFEFEF"}
STRONG = TEXT | {"bold": True, "bg_color": "#EFEFEF"}


def _unit(outline: Outline, typed: str) -> Key:
    """A name that both an audit and an effect graph have stands for the audit."""
    units = [unit for unit in outline.units if unit[0] in ("audit", "effect")]
    for kind, name in units:
        if typed in (name, f"{kind}s.{name}"):
            outline.workspace.current(kind, name, SUBGRAPH if kind == "audit" else LINKS)
            return kind, name
    advice = suggest(typed, [name for _, name in units])
    raise StudyError(f"{outline.workspace.path} has no audit `{typed}`, and no such effect graph. {advice}")


def _tables(outline: Outline, unit: Key) -> Frames:
    tables = disclosed(outline, {unit: ()}).tables
    for shown, reason in tables["held_back"].select("shown", "reason").iter_rows():
        if shown == "nothing":
            raise InputError(f"The {unit[0]} `{unit[1]}` may not leave the warehouse yet. {reason}")
        log.warning("The worksheet asks about the %s's earlier figures. %s", unit[0], reason)
    return tables


def _labels(tables: Frames, tokens: Sequence[str], imported: bool) -> dict[str, str]:
    """Imported tokens get ICD-10's names if most have one."""
    if not imported:
        return dict(tables["tokens"].select("token", "label").drop_nulls().iter_rows())
    named = {token: code_label(token, "icd10") or "" for token in tokens if is_category(token, "icd10")}
    return named if 2 * len(named) > len(tokens) else {}


def _offer_answers(book: Workbook, sheet: Worksheet, *cells: int) -> None:
    sheet.data_validation(*cells, {"validate": "list", "source": ANSWERS, "show_error": False})
    related = {"type": "cell", "criteria": "==", "value": '"related"'}
    sheet.conditional_format(*cells, related | {"format": book.add_format({"bg_color": "#CFE2F3"})})


def _grid(book: Workbook, gradient: Sequence[str], other: Sequence[str], labels: Mapping[str, str]) -> None:
    sheet, rows = add_sheet(book, "links"), [*other, *gradient[:-1]]
    faint, strong, dark = (book.add_format(look) for look in (FAINT, STRONG, {"bg_color": "#8C8C8C"}))
    sheet.write_row(0, 0, [OTHER, "label", REST], strong)
    for number, token in enumerate(gradient):
        sheet.write_column(0, LEFT + number, [f"{GRADIENT} {number + 1}", token, labels.get(token, token)])
    for number, token in enumerate(rows):
        sheet.write_row(TOP + number, 0, [token, labels.get(token, "")])
        sheet.write_row(TOP + number, LEFT, [None] * (number - len(other) + 1), dark)
    sheet.set_row(0, None, faint)
    sheet.set_row(1, None, strong)
    sheet.set_row(2, 80, faint, {"hidden": not labels})
    sheet.set_column(0, 0, 12, strong)
    sheet.set_column(1, 1, 48 if labels else 8, faint)
    sheet.set_column(2, LEFT + len(gradient) - 1, 17)
    sheet.freeze_panes(TOP, LEFT)
    _offer_answers(book, sheet, TOP, LEFT - 1, TOP + len(rows) - 1, LEFT + len(gradient) - 1)


def _first(book: Workbook, tables: Frames, audit: str, nodes: list[str], labels: Mapping[str, str]) -> None:
    important = set(tables["token_importance"].filter("important")["token"])
    gradient, other = ([token for token in nodes if (token in important) == side] for side in (True, False))
    if not gradient or len(nodes) < 2:
        raise InputError(
            f"The audit `{audit}` has an empty G′, so there is nothing to ask. See its cautions."
        )
    if len(gradient) > MOST_COLUMNS:
        raise InputError(
            f"audits.{audit}.important: G′ has {len(gradient):,} important tokens, more than a worksheet has "
            "columns. Lower it, and run again."
        )
    _grid(book, gradient, other, labels)
    for name, tokens in (("gradient", gradient), ("other", other)):
        add_table(book, name, pl.DataFrame({"code": tokens, "label": [labels.get(x, "") for x in tokens]}))


def _left_open(tables: Frames, audit: str, expert: str) -> pl.DataFrame:
    if expert not in (experts := tables["experts"]["expert"].to_list()):
        raise StudyError(
            f"The last run of the audit `{audit}` had no expert `{expert}`. Add the filled sheet to its `experts`, "
            f"and run again. {suggest(expert, experts)}"
        )
    edges = tables["judged_edges"].filter(expert=expert, answer=NEVER_ASKED)
    return undirected(edges[PAIR].filter(pl.col("source") != pl.col("target"))).unique()


def _pairs(book: Workbook, pairs: pl.DataFrame, labels: Mapping[str, str], if_none: str) -> None:
    if pairs.is_empty():
        raise InputError(f"{if_none}, so there is nothing left to ask.")
    sheet, last = add_sheet(book, "pairs"), len(FOLLOW_UP) - 1
    faint, strong = book.add_format(FAINT), book.add_format(STRONG)
    sheet.write_row(0, 0, FOLLOW_UP, strong)
    for column, tokens in zip((0, 2), pairs[PAIR].sort(PAIR), strict=True):
        sheet.set_column(column, column, 12, strong)
        sheet.set_column(column + 1, column + 1, 48 if labels else 12, faint)
        sheet.write_column(1, column, tokens)
        sheet.write_column(1, column + 1, [labels.get(token, "") for token in tokens])
    sheet.set_column(last, last, 17)
    sheet.freeze_panes(1, 0)
    _offer_answers(book, sheet, 1, last, len(pairs), last)


def write_worksheet(outline: Outline, audit: str, out: Path, follow_up: str | None = None) -> Path:
    check_output(outline, out, ".xlsx")
    kind, name = _unit(outline, audit)
    if follow_up and kind == "effect":
        raise StudyError(
            "--follow-up applies to an audit. An effect graph's sheet asks what no reference knows."
        )
    tables, content = _tables(outline, (kind, name)), io.BytesIO()
    nodes = sorted({*tables["subgraph_edges"]["source"], *tables["subgraph_edges"]["target"]})
    labels = _labels(tables, nodes, imported=kind == "audit" and name not in outline.codes)
    instructions: tuple[str, ...] = HOW_TO_ANSWER
    with Workbook(content, {"in_memory": True}) as book:
        if kind == "effect":
            unknown = tables["links"].filter(finding="learned", n_confirming=0)
            _pairs(book, unknown, labels, f"`{name}` has no learned link that its references lack")
            instructions = (ABOUT_A_LINK, *HOW_TO_ANSWER[1:])
        elif follow_up:
            unanswered = _left_open(tables, name, follow_up)
            _pairs(book, unanswered, labels, f"`{follow_up}` has answered for every pair of G′")
        else:
            _first(book, tables, name, nodes, labels)
            instructions = (*HOW_TO_USE_THE_GRID, *HOW_TO_ANSWER)
        sheet = add_sheet(book, "instructions")
        sheet.set_column(0, 0, 110)
        sheet.write_column(0, 0, instructions, book.add_format({"text_wrap": True}))
        sheet.activate()
    write_outputs(outline, {out: content.getvalue()})
    return out
