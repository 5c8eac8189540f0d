"""Cells whose meaning depends on the other codes of their dataset."""

import polars as pl
import pytest

from attendb.errors import InputError
from support.histories import load, write


@pytest.fixture
def tokens(tmp_path):
    def loaded(*cells, **settings):
        rows = "".join(f'a,{day},"{cell}"\n' for day, cell in enumerate(cells))
        found = load(write(tmp_path / "v.csv", f"patient_id,age_days,code\n{rows}"), **settings)
        return [" ".join(codes) for _, codes in found.histories()["a"]]

    return loaded


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("E11;I10", "E11 I10"),
        ("I10,E119", "E11 I10"),
        ("E11.2+ N08.3*", "E11 N08"),
        ("E11.2†N08.3*", "E11 N08"),
        ("401.9 | 250.00", "E11 I10"),
        ("J45,909", "J45"),
        ("I10 G", "I10"),
        ("I10 100", "I10 100"),
        ("M01X69", "M01"),
        ("B12 deficiency", "B12 deficiency"),
    ],
)
def test_several_codes_in_a_cell_need_no_setting(tokens, cell, expected):
    assert tokens(cell, "J45") == [expected, "J45"]


def test_both_versions_in_a_cell(tokens):
    assert tokens("401.9, I10", "V62.84, R45.851") == ["I10", "R45"]
    with pytest.raises(InputError, match=r"row 3: .* Set icd_version = 9 or 10"):
        tokens("401.9, I10", "V10.3, Z85.3")
    assert tokens("401.9, I10", "V10.3, Z85.3", icd_version=9) == ["I10", "Z85"]


def test_read_codes_are_not_cut_to_icd(tokens):
    assert tokens("H33..", "G20..00", "C10E.", "H3300") == ["H33..", "G20..00", "C10E.", "H3300"]
    assert tokens("H3300", "I10.", "E11.9") == ["H33", "I10", "E11"]


def test_codes_of_which_none_is_icd_are_refused(tokens):
    with pytest.raises(InputError, match=r'row 2: neither this code nor any other .* codes = "verbatim"'):
        tokens("38341003", "44054006")


def test_icd9_codes_that_were_numbers(tokens, tmp_path):
    table = pl.DataFrame({"patient_id": "a", "age_days": 1, "code": [4019, 389, 845, 5849]})
    table.write_parquet(tmp_path / "v.parquet")
    with pytest.raises(
        InputError, match=r"v\.parquet, row 2: the ICD-9 codes seem to have been stored as numbers"
    ):
        load(tmp_path / "v.parquet", icd_version=9)
    with pytest.raises(InputError, match="row 3: the ICD-9 codes seem"):
        tokens("4019.0", "389.0")
    assert tokens("4019", "0389", "389") == ["I10", "A41", "H90"]
    assert tokens("401", "389") == ["I10", "H90"]
    assert tokens("401.9", "38.9") == ["I10", "A41"]


def test_snomed_codes_that_pandas_made_floats(tokens):
    assert tokens("38341003.0", "714.0", codes="verbatim") == ["38341003", "714.0"]
