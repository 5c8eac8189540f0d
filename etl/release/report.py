"""Writing a study's report and figures to the files that the user names."""

import re
from dataclasses import replace
from pathlib import Path

from attendb.analytics.disclosure.control import Disclosure
from attendb.analytics.disclosure.figures import own_table
from attendb.analytics.report.examples import Examples, read_examples
from attendb.analytics.report.figures import main_figures
from attendb.analytics.report.page import render
from attendb.analytics.report.style import Chart
from attendb.analytics.report.tables import Tables
from attendb.errors import InputError
from attendb.etl.pipeline.study import Study
from attendb.etl.release.disclosed import disclosed, study_units, undisclosed
from attendb.etl.release.outputs import check_output, write_outputs
from attendb.etl.runs.workspace import Workspace
from attendb.etl.visits.icd import code_label, expand_code
from attendb.etl.visits.settings import VisitsDataset


def report_page(
    workspace: Workspace,
    disclosure: Disclosure,
    examples: Examples | None = None,
    release: int | None = None,
) -> str:
    """The page, under the study's own heading."""
    study, path = workspace.study, workspace.path.resolve()
    title = study.title or (path.parent.name if path.stem == "study" else path.stem)
    title += "" if release is None else f", release {release}"
    return render(
        disclosure,
        title,
        examples,
        description=study.description,
        target_labels=_target_labels(study),
    )


def _target_labels(study: Study) -> dict[str, str]:
    """From the classification, not from the data: whether a target occurs there is not for the page to tell."""
    labels = {}
    for audit in study.audits.values():
        dataset = study.datasets.get(study.dataset_of(audit) or "")
        if not isinstance(dataset, VisitsDataset):
            continue
        for target in audit.targets:
            first, *others = expand_code(target, dataset.codes)
            if not others and (label := code_label(first, dataset.codes)):
                labels[target] = label
    return labels


def write_report(workspace: Workspace, out: Path, *, private: bool) -> Path:
    if out.suffix.lower() not in (".html", ".htm"):  # so that a slip cannot overwrite a study or its data
        raise InputError(f"{out}: the report is an HTML file. Give it a name that ends in .html.")
    check_output(workspace, out)
    page = _private_page(workspace) if private else report_page(workspace, disclosed(workspace))
    write_outputs(workspace, {out: page.encode()}, 0o600 if private else 0o666)
    return out


def _private_page(workspace: Workspace) -> str:
    exact = undisclosed(workspace)
    made = set(exact.tables["provenance"].select("kind", "name").rows())
    unrun = [
        (*unit, "nothing", "It has no result yet.") for unit in study_units(workspace) if unit not in made
    ]
    with workspace.warehouse.read() as con:
        examples = read_examples(con, list(workspace.study.audits), list(workspace.study.ablations))
    tables = {**exact.tables, "held_back": own_table("held_back", unrun)}
    return report_page(workspace, replace(exact, tables=tables), examples)


def study_figures(workspace: Workspace, out: Path | None) -> dict[str, Chart]:
    """The default report's figures by name. With `out`, each is also saved there as SVG and PNG."""
    if out is not None:
        check_output(workspace, out)
    charts = main_figures(Tables(disclosed(workspace).tables))
    if out is not None:
        taken: set[str] = set()
        files: dict[Path, bytes] = {}
        for name, chart in charts.items():
            stem = re.sub(r"[^\w.-]", "_", name).lstrip(".")
            while stem.casefold() in taken:  # some file systems ignore case
                stem += "_"
            taken.add(stem.casefold())
            files |= {out / f"{stem}.svg": chart.svg().encode(), out / f"{stem}.png": chart.png()}
        write_outputs(workspace, files)
    return charts
