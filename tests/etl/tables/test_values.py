import polars as pl
import pytest

from attendb.errors import InputError
from attendb.etl.tables.values import as_id, require, with_numbers


def column(cells):
    return pl.DataFrame({"weight": cells}).with_row_index("_row", 2)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0.5", "1e-3", "-2", "1.234", None], [0.5, 0.001, -2, 1.234, None]),
        (["0,5", "1,5E-3", "−2", "1,234", None], [0.5, 0.0015, -2, 1.234, None]),
        (["0,125", "0.25"], [0.125, 0.25]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1 234,5", "1\u202f234", "1'234"], [1234.5, 1234, 1234]),
        ([1, 2], [1, 2]),
    ],
)
def test_numbers(cells, expected):
    assert with_numbers(column(cells), "weight", "f.csv")["weight"].to_list() == expected


@pytest.mark.parametrize("cell", ["NaN", "inf", "-Infinity", "1e999", "50%", "1 2", "1,2,3", "#DIV/0!"])
def test_what_is_no_finite_number_is_refused(cell):
    with pytest.raises(InputError, match=r"f\.csv, row 3: `weight` is not a finite number"):
        with_numbers(column(["1", cell]), "weight", "f.csv")


def test_marks_for_an_empty_cell():
    assert with_numbers(column(["NA", "0,5", "NULL"]), "weight", "f.csv")["weight"].to_list() == [
        None,
        0.5,
        None,
    ]


def test_ids_that_were_numbers():
    cells = ["7.0", "-7.0", "1e+05", "2,5e+07", "007", "7.00", "7.1", "1E10", "1.23457E+11", None]
    assert as_id(pl.Series(cells)).to_list() == ["7", "-7", "100000", "25000000", *cells[4:]]


def test_a_typed_nan_is_refused():
    with pytest.raises(InputError, match="row 3"):
        with_numbers(column([1.0, float("nan")]), "weight", "f.parquet")


@pytest.mark.parametrize("cells", [["7", "1,234"], ["0,5", "1.234"]])
def test_a_number_that_reads_in_two_ways_is_refused(cells):
    with pytest.raises(InputError, match="row 3: `weight` could have three decimals or grouped thousands"):
        with_numbers(column(cells), "weight", "f.csv")


def test_an_empty_cell_is_refused_where_a_value_is_required():
    with pytest.raises(InputError, match=r"f\.csv, row 3: `weight` is empty"):
        require(column(["1", None]), "weight", "f.csv")
