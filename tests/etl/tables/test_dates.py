from datetime import date

import polars as pl
import pytest

from attendb.errors import InputError
from attendb.etl.tables import dates
from attendb.etl.tables.dates import read_days, split_clock


def days(texts, date_format=None, column="date", **others):
    cells = [(kind, text) for kind, own in {column: texts, **others}.items() for text in own]
    written = pl.DataFrame(cells, ["kind", "text"], orient="row").with_row_index("line", 2)
    read = read_days(written.with_columns(file=pl.lit("v.csv")), date_format)
    return read["date"].cast(pl.String).head(len(texts)).to_list()


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2020-03-25",
            "2020/3/25",
            "20200325",
            "25/03/2020",
            "25.3.20",
            "25032020",
            "3/25/2020",
            "03-25-20",
        ),
        *("25MAR2020", "25-Mar-20", "Wed, 25th March 2020", "March 25, 2020", "43915"),
    ],
)
def test_forms_of_one_day(text):
    assert days([text]) == [date(2020, 3, 25).isoformat()]


@pytest.mark.parametrize(
    ("text", "day", "seconds"),
    [
        ("2020-03-25", "2020-03-25", None),
        ("2020-03-25T23:30:05.5-05:00", "2020-03-25", 84605.5),
        ("2020-03-25 23:30:05.500000001", "2020-03-25", 84605.5),
        ("2020-03-25 00:10:00 UTC", "2020-03-25", 600),
        ("25MAR2020:01:00:00", "25MAR2020", 3600),
        ("3/25/2020 12:01 AM", "3/25/2020", 60),
        ("3/25/2020 1:00:00 pm", "3/25/2020", 46800),
        ("20200325010000", "20200325", 3600),
        ("202003250100", "20200325", 3600),
        ("43915,5", "43915", 43200),
        ("2020-03-25 25:00", "2020-03-25 25:00", None),
    ],
)
def test_the_day_is_that_of_the_local_clock(text, day, seconds):
    assert split_clock(pl.Series([text, None])).drop("ahead").rows() == [
        (day, seconds and seconds * 1e6),
        (None, None),
    ]


@pytest.mark.parametrize(
    "text", ["2020-02-30", "31/31/2020", "9999-12-31", "0", "999", "2020", "200325", "NA"]
)
def test_what_is_no_day(text):
    assert days(["2020-03-25", text]) == ["2020-03-25", None]


def test_offsets():
    ends = ["-05:30", "Z", "+0100", " UTC", " GMT+02", ""]
    ahead = split_clock(pl.Series([f"2020-03-25T23:30:05{end}" for end in ends]))["ahead"]
    assert ahead.to_list() == [-19800, 0, 3600, 0, 7200, None]


def test_a_two_digit_year_may_come_first():
    texts = ["19-03-25", "20-06-14"]
    with pytest.raises(
        InputError, match=r'v.csv, row 2: .* year first or last\. Set date_format = "year-first"'
    ):
        days(texts)
    assert days(texts, "year-first")[0] == days([*texts, "99-12-31"])[0] == "2019-03-25"
    assert days(texts, "day-first")[0] == days([*texts, "31-12-99"])[0] == "2025-03-19"


def test_a_reading_that_puts_visits_in_the_future_loses(monkeypatch):
    monkeypatch.setattr(dates, "date", type("Fixed", (date,), {"today": lambda: date(2026, 1, 1)}))
    assert days(["19-03-25", "19-03-30"]) == ["2019-03-25", "2019-03-30"]
    assert days(["25-03-19", "30-03-19"]) == ["2019-03-25", "2019-03-30"]
    assert days(["19-03-29", "19-03-30", "27-01-02"])[2] == "2027-01-02"  # one planned visit


def test_one_date_settles_the_order_of_all():
    assert days(["01/02/2020", "13/02/2020"])[0] == "2020-02-01"
    assert days(["01/02/2020", "02/13/2020"])[0] == "2020-01-02"
    assert days(["01/01/2020"]) == ["2020-01-01"]


def test_an_open_order_names_the_setting():
    with pytest.raises(InputError, match=r'v.csv, row 2: .* date_format = "day-first" or "month-first"'):
        days(["01/02/2020", "2020-05-13"])
    assert days(["01/02/2020"], "day-first") == ["2020-02-01"]
    assert days(["01/02/2020", "13/02/2020"], "month-first") == ["2020-01-02", None]


def test_both_orders_in_one_column_are_refused():
    with pytest.raises(InputError, match=r"row 2 has the day first, but v\.csv, row 3"):
        days(["13/02/2020", "02/13/2020"])


def test_day_numbers_beside_written_dates_need_their_origin():
    with pytest.raises(InputError, match='date_format = "excel" or "sas"'):
        days(["21999"], birth=["1950-01-01"])
    assert days(["21999"], "sas", birth=["1950-01-01"]) == ["2020-03-25"]
    assert days(["21999"], "excel", birth=["1950-01-01"]) == ["1960-03-24"]


def test_a_pattern_of_the_users_own():
    assert days(["200325"], "%y%m%d") == ["2020-03-25"]


def test_only_a_birth_may_be_a_year_or_a_month():
    assert days(["1950", "1950-06"], column="birth") == ["1950-01-01", "1950-06-01"]
    assert days(["1950", "1950-06"]) == [None, None]
