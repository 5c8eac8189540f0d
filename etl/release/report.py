"""Writing a study's report and figures to the files that the user names."""

import re
from pathlib import Path

from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.disclosure.control import Disclosure, undisclosed
from attendb.analytics.queries import SQL
from attendb.analytics.report.figures import main_figures
from attendb.analytics.report.page import Examples, Review, render
from attendb.analytics.report.style import Chart
from attendb.etl.release.checks import passes
from attendb.etl.release.disclosed import disclosed
from attendb.etl.release.outline import Outline
from attendb.etl.release.outputs import check_output, write_outputs
from attendb.etl.visits.icd import Codes, code_label, expand_code
from attendb.schema.queries import scalar


def report_page(
    outline: Outline, disclosure: Disclosure, examples: Examples | None = None, release: int | None = None
) -> str:
    """The page, under the study's own heading."""
    study, path = outline.workspace.settings, outline.workspace.path.resolve()
    title = study.title or (path.parent.name if path.stem == "study" else path.stem)
    title += "" if release is None else f", release {release}"
    checks, last_run = outline.checks, None
    if release is None:
        with outline.workspace.warehouse.read() as con:
            last_run = scalar(con, "SELECT arg_max(outcome, run_id) FROM runs")
    queries = checks.require if checks else []
    review = Review(
        study.description,
        study.intended_use,
        study.limits,
        checks.max_patient_drop if checks else None,
        # A release is made only once they have passed.
        [(query, release is not None or passes(outline.workspace.warehouse, query)) for query in queries],
        last_run,
        _target_labels(outline),
    )
    return render(disclosure, title, examples, review)


def _target_labels(outline: Outline) -> dict[str, str]:
    """From the classification, not from the data: whether a target occurs there is not for the page to tell."""
    labels = {}
    for name, codes in outline.codes.items():
        for target in outline.audits[name].targets:
            if label := in_words(target, codes):
                labels[target] = label
    return labels


def in_words(target: str, codes: Codes) -> str | None:
    """A range has the title of its block, or else goes by its ends."""
    import simple_icd_10

    first, *others = expand_code(target, codes)
    if not others:
        return code_label(first, codes)
    if codes == "icd10" and simple_icd_10.is_block(block := f"{first}-{others[-1]}"):
        return str(simple_icd_10.get_description(block))
    ends = [code_label(code, codes) for code in (first, others[-1])]
    return "“{}” to “{}”".format(*ends) if all(ends) else None


def read_examples(outline: Outline) -> Examples:
    units = [unit for unit in outline.units if unit[0] in ("audit", "ablation")]
    with outline.workspace.warehouse.read() as con:
        return {unit: SQL.frame(con, f"report/example_{unit[0]}", name=unit[1]).to_dicts() for unit in units}


def write_report(outline: Outline, out: Path, *, private: bool) -> Path:
    check_output(outline, out, ".html", ".htm")
    warehouse = outline.workspace.warehouse
    if private:
        page = report_page(outline, undisclosed(warehouse, outline.units), read_examples(outline))
    else:
        page = report_page(outline, disclosed(outline))
    write_outputs(outline, {out: page.encode()}, 0o600 if private else 0o666)
    return out


def study_figures(outline: Outline, out: Path | None) -> dict[str, Chart]:
    """The default report's figures by name. With `out`, each is also saved there as SVG and PNG."""
    if out is not None:
        check_output(outline, out)
    charts = main_figures(Tables(disclosed(outline).tables))
    if out is not None:
        taken: set[str] = set()
        files: dict[Path, bytes] = {}
        for name, chart in charts.items():
            stem = re.sub(r"[^\w.-]", "_", name).lstrip(".")
            while stem.casefold() in taken:  # some file systems ignore case
                stem += "_"
            taken.add(stem.casefold())
            files |= {out / f"{stem}.svg": chart.svg().encode(), out / f"{stem}.png": chart.png()}
        write_outputs(outline, files)
    return charts
