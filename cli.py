"""The `attendb` command: arguments and printing only."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

import attendb

if TYPE_CHECKING:
    from attendb.etl.terminal.console import LogFormat

PATH = click.Path(readable=False, path_type=Path)

study_argument = click.argument("study", type=PATH, help="The study file.")
database_argument = click.argument("database", type=PATH, help="A DuckDB file.")
wait_option = partial(
    click.option,
    "--wait",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="Seconds to wait for a busy warehouse.",
)
format_option = click.option(
    "--format",
    "shape",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    help="How to print the rows.",
)
log_option = click.option(
    "--log",
    type=click.Choice(["auto", "plain", "json", "none"]),
    default="auto",
    help="auto shows progress bars on a terminal and plain lines otherwise.",
)


@click.group(context_settings={"show_default": True})
@click.version_option(package_name="attendb", message="attendb %(version)s", help="Show the version.")
def app() -> None:
    """Audit what a clinical or biomedical model has learned, in SQL.

    Exit status: 0 done, 2 bad input or configuration, 3 warehouse busy, 4 a check failed, 1 anything else.
    """


@app.command()
@click.argument("directory", type=PATH, metavar="[DIR]", default="attendb-demo")
@log_option
def demo(directory: Path, log: "LogFormat") -> None:
    """Write a synthetic study into DIR (attendb-demo) and run it."""
    from attendb.etl.demo.findings import demo_findings

    print(demo_findings(attendb.demo(directory, log=log)))


@app.command()
@click.argument("directory", type=PATH, metavar="DIR")
def init(directory: Path) -> None:
    """Write a commented study.toml to start from."""
    study = attendb.init(directory)
    print(f"Wrote {study}. Point it at your data, then: attendb run {study}")


@app.command()
@study_argument
@click.option("--only", metavar="NAME", help="Run only this and what it needs.")
@click.option(
    "--force",
    metavar="NAME",
    multiple=True,
    help="Redo this although it is up to date. A model is trained again.",
)
@wait_option()
@log_option
@click.option(
    "--accept-drop", is_flag=True, help="Go on although more patients are gone than the checks allow."
)
@click.option(
    "--new-ledger", is_flag=True, help="Disclose although the ledger of earlier disclosures is lost."
)
def run(
    study: Path,
    only: str | None,
    force: tuple[str, ...],
    wait: float | None,
    log: "LogFormat",
    accept_drop: bool,
    new_ledger: bool,
) -> None:
    """Do whatever is out of date; safe to repeat and to schedule."""
    from attendb.etl.pipeline.project import Project

    attendb.run(study, only, force=force, wait=wait, log=log, accept_drop=accept_drop, new_ledger=new_ledger)
    if log != "json":
        print(Project.open(study).findings(only))


@app.command()
@study_argument
@click.option("--json", is_flag=True, help="Print one JSON object.")
def status(study: Path, json: bool) -> None:
    """Show runs, steps, row counts, timings and failures."""
    from attendb.etl.terminal.printing import print_status

    print_status(attendb.status(study), as_json=json)


@app.command()
@database_argument
@click.argument("query", required=False, help="The query, or - to read it from standard input.")
@format_option
@wait_option(default=30.0)
def sql(database: Path, query: str | None, shape: str, wait: float) -> None:
    """Run a read-only query. Without one, list the views to start from."""
    from attendb.etl.terminal.printing import COUNTED_ROWS, print_table

    reader, query = attendb.connect(database, wait=wait), sys.stdin.read() if query == "-" else query
    if query is not None and shape == "table":
        print_table(*reader.first(query, COUNTED_ROWS + 1))
    else:
        from attendb.etl.terminal.frames import print_rows

        print_rows(reader.guide() if query is None else reader.sql(query), shape)


@app.command()
@study_argument
@click.argument("audit", metavar="NAME", help="An audit, or an effect graph.")
@click.argument("out", type=PATH, metavar="OUT.xlsx")
@click.option("--follow-up", metavar="EXPERT", help="Ask only what this expert's answers leave open.")
def worksheet(study: Path, audit: str, out: Path, follow_up: str | None) -> None:
    """Write the sheet that an expert fills in."""
    key = f"`experts.{follow_up}.follow_ups`" if follow_up else "`experts`"
    written = attendb.worksheet(study, audit, out, follow_up=follow_up)
    print(f"Wrote {written}. Once it is filled in, add it to {key} in the study.")


@app.command()
@study_argument
@click.argument("out", type=PATH, metavar="OUT.html")
@click.option("--private", is_flag=True, help="Add person-level figures; do not share it.")
@click.option(
    "--figures", type=PATH, metavar="DIR", help="Also save the main figures in DIR, as SVG and PNG."
)
def report(study: Path, out: Path, private: bool, figures: Path | None) -> None:
    """Write the findings as one HTML file that works offline."""
    print(f"Wrote {attendb.report(study, out, private=private)}")
    if figures:
        print(f"Saved {len(attendb.figures(study, figures))} figures in {figures}")


@app.command()
@study_argument
@click.argument("model")
@click.argument("input", type=PATH, help="A file of histories or texts.")
@click.option("--label", help="Explain this code or label, rather than the likeliest.")
@format_option
def predict(study: Path, model: str, input: Path, label: str | None, shape: str) -> None:
    """Predict for new histories or texts, and show what each prediction rested on."""
    from attendb.etl.terminal.frames import print_rows

    print_rows(attendb.predict(study, model, input, label=label), shape)


@app.command()
@database_argument
def migrate(database: Path) -> None:
    """Bring a warehouse to this release's format."""
    before, after = attendb.migrate(database)
    print(
        f"{database} is up to date (format {after})."
        if before == after
        else f"Migrated {database} to format {after}."
    )


@app.command()
@study_argument
@click.option(
    "--prune", is_flag=True, help="Also delete models and aggregates that the study no longer names."
)
@wait_option()
def compact(study: Path, prune: bool, wait: float | None) -> None:
    """Leave no trace of deleted rows, of datasets that the study no longer names, or of unused checkpoints."""
    done = attendb.compact(study, prune=prune, wait=wait)
    for name in done.dropped:
        print(f"Deleted the {name}.")
    print(f"Compacted from {done.bytes_before / 1e6:.1f} MB to {done.bytes_after / 1e6:.1f} MB.")


def main() -> None:
    try:
        app(prog_name="attendb")
    except Exception as error:
        if os.environ.get("ATTENDB_DEBUG"):
            raise
        from attendb.etl.terminal.console import print_failure

        print_failure(
            error,
            as_json="--log=json" in sys.argv
            or ("--log", "json") in zip(sys.argv, sys.argv[1:], strict=False),
        )
        sys.exit(error.exit_status if isinstance(error, attendb.AttendbError) else 1)
