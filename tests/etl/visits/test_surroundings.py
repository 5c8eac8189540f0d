"""Headers, files and folders."""

import gzip

import pytest

from attendb.errors import InputError
from attendb.etl.visits.reading import read_visits
from attendb.etl.visits.settings import VisitsDataset
from support.histories import load, write

HEADER = "patient_id,date,code\n"


def test_clear_headers_are_taken_and_the_others_named(tmp_path):
    header = "MRN, Visit date, Code (ICD-10), DOB, Gender, Age, Ward"
    loaded = load(write(tmp_path / "v.csv", f"{header}\na, 2000-01-11, I10, 2000-01-01, female, 0, B\n"))
    assert (loaded.histories(), loaded.patients.rows()) == ({"a": [(10, ["I10"])]}, [("a", "F")])
    assert "not used: `Age`, `Ward`." in loaded.cautions["unused_columns"]


def test_two_columns_that_could_be_the_code(tmp_path):
    path = write(tmp_path / "v.csv", "patient_id,age_days,icd9_code,icd10_code\na,1,4019,\na,2,,E11\n")
    with pytest.raises(InputError, match=r'columns = \{ code = \["icd10_code", "icd9_code"\] \}'):
        load(path)
    assert load(path, columns={"code": ["icd10_code", "icd9_code"]}).visits["code"].to_list() == [
        "I10",
        "E11",
    ]


def test_all_missing_columns_are_reported_at_once(tmp_path):
    message = r'no column `code` or `date`\. Its columns are patient_id, Wann, Was\..*\{ code = "...", date = "..." \}'
    with pytest.raises(InputError, match=message):
        load(write(tmp_path / "v.csv", "patient_id,Wann,Was\na,2020-01-01,I10\n"))


@pytest.fixture
def three(tmp_path):
    write(tmp_path / "diagnoses.tsv", "patient_id\tvisit_id\tcode\n1\ta\tI10\n1\tb\tE11\n")
    write(tmp_path / "patients.csv", "patient_id,birth_date,sex\n1,2000-01-01,FEMALE\n2,unknown,\n,,M\n")
    write(tmp_path / "visits.csv", "patient_id,visit_id,Day\n1,b,2000-01-21\n1,a,2000-01-11\n1,c,never\n")
    return tmp_path


def test_three_tables_in_which_only_unused_rows_have_faults(three):
    loaded = load(three, columns={"date": "Day"})
    assert loaded.histories() == {"1": [(10, ["I10"]), (20, ["E11"])]}
    assert loaded.counts["rows of visits or patients without a diagnosis"] == 3
    with pytest.raises(InputError, match=r"No table of .* has a column `Geschlecht`"):
        load(three, columns={"date": "Day", "sex": "Geschlecht"})


@pytest.mark.parametrize(
    "text",
    ["patient_id,visit_id,Day,Kode\n1,z,2001-01-01,J45\n", "patient_id,sex,Day,Kode\n1,F,2001-01-01,J45\n"],
)
def test_diagnoses_under_an_unknown_header_do_not_pass_for_visits(three, text):
    write(three / "more.csv", text)
    with pytest.raises(InputError, match=r"more\.csv has no column `code`"):
        load(three, columns={"date": "Day"})


def test_a_join_without_a_partner_is_counted(three):
    write(three / "more.csv", "patient_id,visit_id,Day,code\n1,z,2000-01-31,J45\n3,,2000-01-31,J45\n")
    loaded = load(three, columns={"date": "Day"})
    assert (
        loaded.counts["diagnoses whose visit is not listed"]
        == loaded.counts["patients who are not listed"]
        == 1
    )
    assert loaded.cautions.keys() == {"diagnoses_whose_visit_is_not_listed", "patients_who_are_not_listed"}


def test_no_table_of_a_folder_is_lost(tmp_path):
    names = ["_2019.csv", "visits.csv", "visits.txt", "visits.xls", "site=b/part-00000", "visits.csv.gz"]
    for name in names:
        write(tmp_path / name, f"{HEADER}{name},2020-01-01,I10\n")
    (tmp_path / names[-1]).write_bytes(gzip.compress((tmp_path / names[-1]).read_bytes()))
    for name in ("_SUCCESS", "_temporary/0/part-1.csv", ".visits.csv.crc", "README.md", "Ann Secret.dta"):
        write(tmp_path / name, "no table")
    loaded = load(tmp_path)
    assert sorted(loaded.patients["patient_id"]) == sorted(names)
    assert "name or type: 1 (*.dta)" in loaded.cautions["files_passed_over"]


def test_the_parts_of_a_standard_table(tmp_path):
    names = ["conditions.csv", "conditions_part2.csv", "conditions (3).csv", "conditions_site_b.csv"]
    for folder, files in {"flat": names, "hive": ["conditions/y=1/a.csv", "conditions/y=2/a.csv"]}.items():
        for name in files:
            write(tmp_path / folder / name, f"START,PATIENT,ENCOUNTER,CODE\n2000-01-12,{name},e,38341003\n")
    flat = load(tmp_path / "flat", "synthea")
    assert sorted(flat.patients["patient_id"]) == sorted(names[:3])
    assert names[3] in flat.cautions["files_passed_over"]
    assert len(load(tmp_path / "hive", "synthea").patients) == 2


def test_a_folder_named_like_a_partition_changes_nothing(tmp_path):
    scratch = tmp_path / "day=2024-06-01" / "code=X"
    path = write(scratch / "v.csv", f"{HEADER}a,2010-01-01,I10\na,2015-01-01,E11\n")
    visits = read_visits(VisitsDataset(format="visits", path=path), scratch)
    assert visits.select("visit_index", "code").rows() == [(0, "I10"), (1, "E11")]


@pytest.mark.parametrize("name", ["1.23457E+11", "4.611686018427388e+18"])
def test_an_id_that_has_lost_digits_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="row 2: an id was saved as a rounded number"):
        load(write(tmp_path / "v.csv", f"{HEADER}{name},2020-01-01,I10\n"))


def test_missing_replaces_the_usual_marks(tmp_path):
    path = write(tmp_path / "v.csv", f"{HEADER}NA,2020-01-01,NA\nNA,2020-01-01,-\nb,2020-01-01,K\n")
    assert load(path, codes="verbatim", missing=["-"]).histories()["NA"] == [(None, ["NA"])]
    with pytest.raises(InputError, match="row 3: `patient_id` is empty, or a mark for that such as NA"):
        load(path, codes="verbatim")
