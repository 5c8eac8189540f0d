"""What the staged dates and codes mean. Each distinct text is read once, with all the others in view."""

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.dates import read_days
from attendb.etl.visits import icd
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

MAX_CODES = 1_000_000
"""Distinct codes in a dataset. SNOMED CT has about 370,000."""


def settle_dates(staging: Staging, dataset: VisitsDataset) -> None:
    """Fill the table `days`, and report the rows whose dates cannot be read."""
    texts = staging.run("date_texts").pl()
    columns = {kind: texts.filter(kind=kind)["written"].to_list() for kind in ("date", "birth")}
    days = read_days(
        columns, dataset.date_format, lambda found: staging.locate("first_date", texts=list(found))
    )
    rows = [(kind, text, day.date, day.short_year) for kind in days for text, day in days[kind].items()]
    schema = pl.Schema(
        {"kind": pl.String(), "written": pl.String(), "day": pl.Date(), "short_year": pl.Boolean()}
    )
    staging.insert("days", pl.DataFrame(rows, schema=schema, orient="row"))
    if len(rows) < len(texts):
        for batch in staging.run("unreadable_dates").to_arrow_reader():
            staging.report(pl.DataFrame(batch))
        staging.keep_rejected()


def staged_codes(staging: Staging) -> list[tuple[str, int | None]]:
    """Each distinct code as written, with the ICD version that its rows give."""
    found = staging.run("code_texts", most=MAX_CODES + 1).fetchall()
    if len(found) > MAX_CODES:
        raise InputError(
            f"{staging.sources[0]} has more than {MAX_CODES:,} distinct codes, the limit. "
            "Check that the code column holds codes."
        )
    return found


def _refuse_open_versions(
    staging: Staging, found: list[tuple[str, int | None]], dataset: VisitsDataset
) -> None:
    other = 19 - icd.VERSION[dataset.codes]
    possible = [(code, icd.possible_versions(code) if given is None else [given]) for code, given in found]
    either = [code for code, versions in possible if len(versions) == 2]
    if either and any(versions == [other] for _, versions in possible):
        column = (
            "add the CONCEPT table" if dataset.format == "omop" else "give each row an icd_version column"
        )
        raise InputError(
            f"{staging.locate('first_code', codes=either)}: this V or E code could be ICD-9 or ICD-10 "
            f"(V103 is in both), and other codes can only be ICD-{other}. Set icd_version = 9 or 10; "
            f"if the versions are mixed, {column}."
        )


def settle_codes(staging: Staging, dataset: VisitsDataset) -> pl.DataFrame:
    """Fill the table `tokens` with each spelling of a code, and return its token, label and chapter."""
    found, codes = staged_codes(staging), dataset.codes
    if codes != "verbatim" and dataset.icd_version is None:
        _refuse_open_versions(staging, found, dataset)
    labels = dict(staging.run("code_labels").fetchall()) | staging.labels
    rows = []
    for code, given in found:
        version = dataset.icd_version if given is None else given
        version = icd.likely_version(code, codes) if version is None else version
        token = icd.normalise_code(code, codes, version)
        unmapped = codes != "verbatim" and not icd.is_category(token, codes)
        mapped = codes != "verbatim" and not unmapped and version != icd.VERSION[codes]
        label = icd.code_label(token, codes) or labels.get(code)
        rows.append((code, given, token, label, icd.code_chapter(token, codes), unmapped, mapped))
    text, flag = pl.String(), pl.Boolean()
    schema = pl.Schema(
        {"written": text, "icd_version": pl.Int8(), "code": text, "label": text, "chapter": text}
        | {"unmapped": flag, "mapped": flag}
    )
    tokens = pl.DataFrame(rows, schema=schema, orient="row")
    staging.insert("tokens", tokens.select("written", "icd_version").with_row_index("spelling"))
    return tokens
