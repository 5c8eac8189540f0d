"""The worksheet, filled in as an expert would and read back."""

import csv
import shutil
import zipfile

import openpyxl
import polars as pl
import pytest

import attendb
from attendb.etl.experts.pairs import read_pairs
from attendb.etl.experts.settings import ExpertSource
from support.studies import IMPORTED, rows, run, write_study
from support.verdicts import TOKENS, links, planted

ODD = {"A00": "=1+1", "A01": "007", "A02": "<r>x</r>", "A15": "{=A1}"}
STUDY = f"{IMPORTED}important = 3\n"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files = planted(links(0))
    odd = {f"odd_{name}": table.with_columns(pl.col(pl.String).replace(ODD)) for name, table in files.items()}
    toml = STUDY.replace("imported", "odd").replace('= "', '= "odd_') + STUDY
    study = write_study(tmp_path_factory.mktemp("worksheet"), toml, **files, **odd)
    run(study)
    return study


def fill(path):
    """Rows 4 to 7 are the first four other codes, and columns D to F the gradient codes."""
    book = openpyxl.load_workbook(path)
    for cell, answer in {
        "D4": "related",
        "E4": "unsure",
        "C4": "unrelated",
        "E5": 0.5,
        "F6": "Unrelated",
    }.items():
        book["links"][cell] = answer
    book.save(path)
    return book["links"]


def test_it_shows_both_lists_with_labels_and_drop_downs_but_no_number(study, tmp_path):
    book = openpyxl.load_workbook(attendb.worksheet(study, "imported", tmp_path / "sheet.xlsx"))
    assert [row[0] for row in book["gradient"].values] == ["code", *TOKENS[-3:]]
    assert [row[0] for row in book["other"].values] == ["code", *TOKENS[:-3]]
    assert [cell.value for cell in book["links"][4][:2]] == ["A00", "Cholera"]
    [choices] = book["links"].data_validations.dataValidation
    assert (choices.formula1, str(choices.sqref)) == ('"related,unrelated,unsure"', "C4:F16")
    assert {type(value) for sheet in book for row in sheet.values for value in row} == {str, type(None)}


def test_a_filled_sheet_is_an_expert_file_even_after_g_changes(study, tmp_path):
    study = shutil.copytree(study.parent, tmp_path / "copy") / "study.toml"
    fill(attendb.worksheet(study, "imported", study.with_name("doctor.xlsx")))
    study.write_text(STUDY.replace("3", "5") + 'experts.doctor = "doctor.xlsx"')
    run(study)
    assert rows(study, "SELECT source, target, weight FROM expert_edges ORDER BY ALL") == [
        ("A00", "A13", 1),
        ("A01", "A14", 0.5),
    ]
    assert rows(study, "SELECT source, target FROM unrelated_pairs ORDER BY ALL") == [
        ("A00", "A15"),
        ("A02", "A15"),
    ]
    assert rows(study, "SELECT format, asked FROM experts") == [("worksheet", "listed")]
    assert rows(study, "SELECT answer FROM judged_edges WHERE source = 'A00' AND target = 'A14'") == [
        ("never asked",)
    ]


def test_odd_tokens_stay_text_and_a_sheet_saved_as_csv_reads_the_same(study, tmp_path):
    path = attendb.worksheet(study, "odd", tmp_path / "odd.xlsx")
    with zipfile.ZipFile(path) as archive:
        assert not any(
            b"<f" in archive.read(f"xl/worksheets/sheet{n}.xml").replace(b"<formula", b"") for n in (1, 2, 3)
        )
    with (tmp_path / "odd.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(fill(path).values)
    found = [read_pairs(own, ExpertSource.model_construct(), "icd10") for own in (path, tmp_path / "odd.csv")]
    assert found[0].equals(found[1])
    assert found[0].select("source", "target", "weight").rows() == [
        ("007", "A13", 1),
        ("007", "{=A1}", 0),
        ("<r>x</r>", "A14", 0.5),
        ("=1+1", "{=A1}", 0),
    ]


def test_only_a_blank_worksheet_is_overwritten(study, tmp_path):
    path = attendb.worksheet(study, "imported", tmp_path / "sheet.xlsx")
    fill(attendb.worksheet(study, "imported", path))
    filled = path.read_bytes()
    with pytest.raises(attendb.InputError, match="not as this study wrote it"):
        attendb.worksheet(study, "imported", path)
    assert path.read_bytes() == filled


@pytest.mark.parametrize(
    ("audit", "name", "message"),
    [
        ("imprted", "a.xlsx", "Did you mean `imported`"),
        ("odd", "a.csv", "ends in .xlsx"),
        ("odd", "file/a.xlsx", "cannot be written"),
    ],
)
def test_bad_arguments_name_the_cure(study, tmp_path, audit, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(attendb.InputError, match=message):
        attendb.worksheet(study, audit, tmp_path / name)
