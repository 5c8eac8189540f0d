"""What the staged dates and codes mean. Each distinct text is read once, with all the others in view."""

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.dates import DAY, read_days
from attendb.etl.visits import icd
from attendb.etl.visits.cautions import PADDED
from attendb.etl.visits.columns import looked_up
from attendb.etl.visits.piles import stacked
from attendb.etl.visits.spellings import read_cells
from attendb.etl.visits.staging import Staging

_IF_MIXED = {"omop": ", or add the CONCEPT table", "visits": ", or give each row an icd_version column"}
_NO_DATES = pl.DataFrame(schema={"key": pl.UInt64, "file": str, "line": int, "kind": str, "text": str})
_TIMES = ("micros", "end_micros", "noted_micros")


def _days(staging: Staging) -> pl.DataFrame:
    """key, and the fields of `Day`."""
    written = stacked([_NO_DATES, *staging.dates.values()])
    return read_days(written, staging.dataset.date_format).with_columns(written["key"])


def _padded(staging: Staging) -> pl.DataFrame:
    """For each series, whether most of its times are 00:00. Many programs write a date as that day's midnight."""
    none = pl.DataFrame(schema={"key": pl.UInt64, "n_events": pl.UInt32} | dict.fromkeys(_TIMES, pl.Int64))
    padded = stacked([none, *staging.clocks]).group_by("key").sum().with_columns(pl.col(_TIMES) > 0)
    if (count := padded.filter("micros")["n_events"].sum()) and staging.dataset.format == "meds":
        staging.counts[PADDED] = int(count)
    return padded


def _tokens(staging: Staging) -> pl.DataFrame:
    """One row for each code in each cell as `written`. A cell with two codes has two."""
    dataset, codes = staging.dataset, staging.dataset.codes
    diagnoses = staging.codes.filter(pl.col("kind").is_null())
    diagnoses = diagnoses.sort(pl.col("icd_version").is_not_null(), "source", "line")
    firsts = diagnoses["code", "icd_version", "source", "line"].iter_rows()
    places = {(code, given): f"{staging.sources[file]}, row {line}" for code, given, file, line in firsts}
    cells = read_cells(places, codes, dataset.icd_version, _IF_MIXED.get(dataset.format, ""))
    rows, is_known = [], not cells
    for key, cell in zip(diagnoses["key"], places, strict=True):
        for code, version in cells[cell]:
            token = icd.normalise_code(code, codes, version)
            is_category = icd.is_category(token, codes)
            unmapped = codes != "verbatim" and (version == icd.NOT_ICD or not is_category)
            mapped = codes != "verbatim" and not unmapped and version != icd.VERSION[codes]
            if version == icd.NOT_ICD and is_category:  # ICPC's K86 is no disease of the pancreas
                token = f"OTHER:{token}"
            rows.append((key, cell[0], token, "diagnoses", unmapped, mapped))
            is_known |= not unmapped or version == icd.NOT_ICD
    if not is_known:
        raise InputError(
            f"{staging.locate(diagnoses)}: neither this code nor any other is of ICD-9 or ICD-10. "
            'If they are of another system, set codes = "verbatim"; otherwise check the column.'
        )
    others = staging.codes.drop_nulls("kind")
    others = others.select("key", written="code", code="code", kind="kind", unmapped=False, mapped=False)
    return pl.concat([pl.DataFrame(rows, others.schema, orient="row"), others])


def _moment(day: pl.Series | pl.Expr, micros: str, padded: pl.DataFrame) -> pl.Expr:
    """As timing.py describes it. In a padded column, midnight is no time of day."""
    time = pl.col(micros)
    is_timed = (time > 0) | ((time == 0) & ~padded[micros])
    return pl.when(is_timed).then(2 * time).otherwise(2 * DAY - 1) + day.cast(pl.Int64) * 2 * DAY


def _is_unread(keys: pl.Series, days: pl.DataFrame) -> pl.Series:
    return keys.is_not_null() & days["date"].is_null()


class Meanings:
    def __init__(self, staging: Staging) -> None:
        self.days, self.padded = _days(staging), _padded(staging)
        self.tokens = _tokens(staging).with_columns(
            token=pl.col("code").rank("dense") - 1,
            spelling=pl.struct("code", "unmapped", "mapped").hash(),
            is_first=pl.col("key").is_first_distinct(),
        )
        self.names = self.tokens["code"].unique().sort()
        """The distinct tokens, in order of their text."""

    def read(self, rows: pl.DataFrame, timed: bool) -> pl.DataFrame:
        """Staged rows with their codes and dates read. Times count in days.

        Only an event has a `token`, its place in `names`, and a `spelling`, which is the same in every load.
        If `timed`, `began`, `ended` and `noted` are moments, each on its own clock. Without a date, `began` is an age.
        """
        tokens = self.tokens.select("token", "spelling", "unmapped", "mapped", "is_first", code="key")
        rows = rows.join(tokens, "code", "left", maintain_order="left")
        days, births = (looked_up(rows[name], self.days) for name in ("day", "birth"))
        read = rows.select(
            "source", "line", "patient_id", "visit_id", "age_days", "sex", "kind", "value",
            "token", "spelling", "unmapped", "mapped", days["slack"], births["short_year"],
            counted=pl.col("counted") & pl.col("is_first").fill_null(True),
            dated_at=days["date"].cast(pl.Int32) + pl.col("micros").fill_null(0) // 10**6 / 86400,
            ahead=pl.col("ahead") / 86400,
            birth=births["date"],
            latest_birth=births["date"].cast(pl.Int32) + births["slack"],
            bad_date=_is_unread(rows["day"], days),
            bad_birth=_is_unread(rows["birth"], births),
            bad_end=False,
        )  # fmt: skip
        if not timed:
            return read
        ends, notes = (looked_up(rows[name], self.days) for name in ("end_day", "noted_day"))
        padded, by_age = looked_up(rows["series"], self.padded), pl.col("age_days").clip(-1e6, 1e6).floor()
        began = pl.when(pl.col("day").is_null()).then(by_age).otherwise(days["date"].cast(pl.Int32))
        times = rows.select(
            pl.col("stay", "is_start"),
            pl.col("end_ahead", "noted_ahead") / 86400,
            began=_moment(began, "micros", padded),
            ended=_moment(ends["date"].cast(pl.Int32) + ends["slack"], "end_micros", padded),
            noted=_moment(notes["date"].cast(pl.Int32) + notes["slack"], "noted_micros", padded),
            bad_end=_is_unread(rows["end_day"], ends) | _is_unread(rows["noted_day"], notes),
        )
        return read.with_columns(*times)
