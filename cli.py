"""The `attendb` command: arguments and printing only."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import attendb

app = typer.Typer(
    help="Audit what a clinical or biomedical model has learned, in SQL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # importing rich would double the time of --help
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Log(StrEnum):
    auto = "auto"
    plain = "plain"
    json = "json"
    none = "none"


Study = Annotated[Path, typer.Argument(metavar="STUDY", help="The study file.")]
Database = Annotated[Path, typer.Argument(metavar="DATABASE", help="A DuckDB file.")]
Wait = Annotated[float | None, typer.Option(min=0, help="Seconds to wait for a busy warehouse.")]
Shape = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
Logging = Annotated[
    Log, typer.Option(help="auto shows progress bars on a terminal and plain lines otherwise.")
]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"attendb {version('attendb')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Exit status: 0 done, 2 bad input or configuration, 3 warehouse busy, 4 a check failed, 1 anything else."""


@app.command()
def demo(
    directory: Annotated[Path, typer.Argument(metavar="DIR")] = Path("attendb-demo"), log: Logging = Log.auto
) -> None:
    """Write a synthetic study into DIR and run it."""
    from attendb.etl.demo.findings import demo_findings

    print(demo_findings(attendb.demo(directory, log=log.value)))


@app.command()
def init(directory: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write a commented study.toml to start from."""
    study = attendb.init(directory)
    print(f"Wrote {study}. Point it at your data, then: attendb run {study}")


@app.command()
def run(
    study: Study,
    only: Annotated[str | None, typer.Option(metavar="NAME", help="Run only this and what it needs.")] = None,
    force: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Redo this although it is up to date. A model is trained again."),
    ] = None,
    wait: Wait = None,
    log: Logging = Log.auto,
    accept_drop: Annotated[
        bool,
        typer.Option("--accept-drop", help="Go on although more patients are gone than the checks allow."),
    ] = False,
    new_ledger: Annotated[
        bool,
        typer.Option("--new-ledger", help="Disclose although the ledger of earlier disclosures is lost."),
    ] = False,
) -> None:
    """Do whatever is out of date; safe to repeat and to schedule."""
    from attendb.etl.pipeline.project import Project

    attendb.run(
        study,
        only,
        force=force or (),
        wait=wait,
        log=log.value,
        accept_drop=accept_drop,
        new_ledger=new_ledger,
    )
    if log is not Log.json:
        print(Project.open(study).findings(only))


@app.command()
def status(
    study: Study, json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False
) -> None:
    """Show runs, steps, row counts, timings and failures."""
    from attendb.etl.terminal.printing import print_status

    print_status(attendb.status(study), as_json=json)


@app.command()
def sql(
    database: Database,
    query: Annotated[
        str | None, typer.Argument(metavar="QUERY", help="The query, or - to read it from standard input.")
    ] = None,
    shape: Shape = Format.table,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for a busy warehouse.")] = 30.0,
) -> None:
    """Run a read-only query. Without one, list the views to start from."""
    from attendb.etl.terminal.printing import COUNTED_ROWS, print_table

    reader, query = attendb.connect(database, wait=wait), sys.stdin.read() if query == "-" else query
    if query is not None and shape is Format.table:
        print_table(*reader.first(query, COUNTED_ROWS + 1))
    else:
        from attendb.etl.terminal.frames import print_rows

        print_rows(reader.guide() if query is None else reader.sql(query), shape.value)


@app.command()
def worksheet(
    study: Study,
    audit: Annotated[str, typer.Argument(metavar="NAME", help="An audit, or an effect graph.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.xlsx")],
    follow_up: Annotated[
        str | None, typer.Option(metavar="EXPERT", help="Ask only what this expert's answers leave open.")
    ] = None,
) -> None:
    """Write the sheet that an expert fills in."""
    key = f"`experts.{follow_up}.follow_ups`" if follow_up else "`experts`"
    written = attendb.worksheet(study, audit, out, follow_up=follow_up)
    print(f"Wrote {written}. Once it is filled in, add it to {key} in the study.")


@app.command()
def report(
    study: Study,
    out: Annotated[Path, typer.Argument(metavar="OUT.html")],
    private: Annotated[
        bool, typer.Option("--private", help="Add person-level figures; do not share it.")
    ] = False,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save the main figures in DIR, as SVG and PNG.")
    ] = None,
) -> None:
    """Write the findings as one HTML file that works offline."""
    print(f"Wrote {attendb.report(study, out, private=private)}")
    if figures:
        print(f"Saved {len(attendb.figures(study, figures))} figures in {figures}")


@app.command()
def predict(
    study: Study,
    model: Annotated[str, typer.Argument(metavar="MODEL")],
    input: Annotated[Path, typer.Argument(metavar="INPUT", help="A file of histories or texts.")],
    label: Annotated[
        str | None, typer.Option(help="Explain this code or label, rather than the likeliest.")
    ] = None,
    shape: Shape = Format.table,
) -> None:
    """Predict for new histories or texts, and show what each prediction rested on."""
    from attendb.etl.terminal.frames import print_rows

    print_rows(attendb.predict(study, model, input, label=label), shape.value)


@app.command()
def migrate(database: Database) -> None:
    """Bring a warehouse to this release's format."""
    before, after = attendb.migrate(database)
    print(
        f"{database} is up to date (format {after})."
        if before == after
        else f"Migrated {database} to format {after}."
    )


@app.command()
def compact(
    study: Study,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Also delete models and aggregates that the study no longer names."),
    ] = False,
    wait: Wait = None,
) -> None:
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
