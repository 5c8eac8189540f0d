"""The workbook that an expert fills in: the paper's "gradient" and "other" lists, and a grid between them.

Codes stand in alphabetical order and no weight is shown, so that the model cannot lead the expert.
"""

import io
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
from xlsxwriter import Workbook

from attendb.errors import InputError, StudyError
from attendb.etl.audit.graph import SUBGRAPH
from attendb.etl.experts.pairs import GRADIENT, OTHER, REST
from attendb.etl.release.disclosed import disclosed
from attendb.etl.release.formats.xlsx import write_text
from attendb.etl.release.outline import Outline
from attendb.etl.release.outputs import check_output, write_outputs
from attendb.etl.study.base import suggest
from attendb.etl.visits.icd import code_label, is_category

log = logging.getLogger("attendb")

ANSWERS = ["related", "unrelated", "unsure"]
TOP, LEFT = 3, 3  # the grid's first cell
MOST_COLUMNS = 16_384 - LEFT
INSTRUCTIONS = (
    "On the sheet `links`, each row is a code of the list `other` and each column a code of the list `gradient`.",
    "Choose `related` where the two belong together in practice: by comorbidity, cause, treatment, clinical "
    "consequence or coding habit. Direction does not matter.",
    "To say how strongly, type a number instead: from just above 0 for a weak link to 1 for a certain one.",
    f"Choose `unrelated` for a pair that you reject. The column `{REST}` answers for every cell that you leave "
    "empty in that row.",
    "An empty cell, or `unsure`, counts as never asked. It is not taken for a no.",
    "Keep the first three rows as they are.",
)


def _lists(outline: Outline, audit: str) -> tuple[list[str], list[str], dict[str, str]]:
    """The important nodes of G′, its other nodes, and their labels."""
    workspace = outline.workspace
    if audit not in outline.audits:
        raise StudyError(f"{workspace.path} has no audit `{audit}`. {suggest(audit, outline.audits)}")
    workspace.current("audit", audit, SUBGRAPH)
    tables = disclosed(outline, {("audit", audit): ()}).tables
    for shown, reason in tables["held_back"].select("shown", "reason").iter_rows():
        if shown == "nothing":
            raise InputError(
                f"A worksheet leaves the warehouse, and the audit `{audit}` may not yet. {reason}"
            )
        log.warning("The worksheet asks about the audit's earlier figures. %s", reason)
    edges = tables["subgraph_edges"]
    nodes = (
        pl.concat([edges["source"], edges["target"]])
        .unique()
        .sort()
        .to_frame("token")
        .join(tables["token_importance"].select("token", "important"), "token", "left", maintain_order="left")
        .fill_null(False)
    )
    labels = dict(tables["tokens"].select("token", "label").drop_nulls().iter_rows())
    if audit not in outline.codes:  # imported tokens get ICD-10's names if most have one
        named = {token: code_label(token, "icd10") for token in nodes["token"] if is_category(token, "icd10")}
        labels = named if 2 * len(named) > len(nodes) else {}
    gradient, other = (nodes.filter(pl.col("important") == side)["token"].to_list() for side in (True, False))
    if not gradient:
        raise InputError(
            f"The audit `{audit}` has an empty G′, so there is nothing to ask. See its cautions."
        )
    if not other or len(gradient) > MOST_COLUMNS:
        raise InputError(
            f"audits.{audit}.important: G′ has {len(gradient):,} important tokens and {len(other):,} others, "
            "which makes no worksheet. Lower it, and run again."
        )
    return gradient, other, labels


def _grid(book: Workbook, gradient: Sequence[str], other: Sequence[str], labels: Mapping[str, str]) -> None:
    sheet = book.add_worksheet("links")
    text = {"num_format": "@", "valign": "top", "text_wrap": True}  # or else a retyped 007 becomes 7
    faint = book.add_format(text | {"font_color": "#595959", "bg_color": "#EFEFEF"})
    strong = book.add_format(text | {"bold": True, "bg_color": "#EFEFEF"})
    sheet.write_row(0, 0, [OTHER, "label", REST], strong)
    for column, token in enumerate(gradient, LEFT):
        write_text(sheet, 0, column, f"{GRADIENT} {column - LEFT + 1}")
        write_text(sheet, 1, column, token)
        write_text(sheet, 2, column, labels.get(token, token))
    for row, token in enumerate(other, TOP):
        write_text(sheet, row, 0, token)
        write_text(sheet, row, 1, labels.get(token, ""))
    sheet.set_row(0, None, faint)
    sheet.set_row(1, None, strong)
    sheet.set_row(2, 80, faint, {"hidden": not labels})
    sheet.set_column(0, 0, 12, strong)
    sheet.set_column(1, 1, 48 if labels else 8, faint)
    sheet.set_column(2, LEFT + len(gradient) - 1, 17)
    sheet.freeze_panes(TOP, LEFT)
    cells = (TOP, LEFT - 1, TOP + len(other) - 1, LEFT + len(gradient) - 1)
    sheet.data_validation(*cells, {"validate": "list", "source": ANSWERS, "show_error": False})
    linked = book.add_format({"bg_color": "#CFE2F3"})
    sheet.conditional_format(
        *cells, {"type": "cell", "criteria": "==", "value": '"related"', "format": linked}
    )


def _workbook(gradient: Sequence[str], other: Sequence[str], labels: Mapping[str, str]) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        _grid(book, gradient, other, labels)
        for name, tokens in (("gradient", gradient), ("other", other)):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["code", "label"], book.add_format({"bold": True}))
            for row, token in enumerate(tokens, 1):
                write_text(sheet, row, 0, token)
                write_text(sheet, row, 1, labels.get(token, ""))
            sheet.autofit()
        sheet = book.add_worksheet("instructions")
        sheet.set_column(0, 0, 110)
        sheet.write_column(0, 0, INSTRUCTIONS, book.add_format({"text_wrap": True}))
        sheet.activate()
    return content.getvalue()


def write_worksheet(outline: Outline, audit: str, out: Path) -> Path:
    if out.suffix.lower() != ".xlsx":
        raise InputError(f"{out}: a worksheet is an Excel file. Give it a name that ends in .xlsx.")
    check_output(outline, out)
    write_outputs(outline, {out: _workbook(*_lists(outline, audit))})
    return out
