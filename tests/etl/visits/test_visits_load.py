import pytest

from attendb.errors import InputError
from support.studies import cli, rows, run, write_study

STUDY = '[datasets.stays]\nformat = "visits"\npath = "visits*.csv"\n'
VISITS = "patient_id,age_days,sex,code\n007,20,F,i10.0\n007,10,F,4019\n007,10,F,365.70\n8,5,,I10\n"
ALL_VISITS = "SELECT dataset, patient_id, visit_index, code, age_days FROM visits ORDER BY ALL"


def test_a_load_fills_the_views_and_follows_its_files(tmp_path):
    study = write_study(tmp_path, STUDY, visits_csv=VISITS)
    assert run(study) == [("stays", "load")]
    assert rows(study, ALL_VISITS) == [
        ("stays", "007", 0, "I10", 10),
        ("stays", "007", 0, "ICD9:36570", 10),
        ("stays", "007", 1, "I10", 20),
        ("stays", "8", 0, "I10", 5),
    ]
    assert rows(study, "SELECT patient_id, sex FROM patients ORDER BY ALL") == [("007", "F"), ("8", None)]
    assert rows(study, "SELECT code, label, unmapped, n_patients FROM codes ORDER BY ALL") == [
        ("I10", "Essential (primary) hypertension", False, 2),
        ("ICD9:36570", "Glaucoma stage, unspecified", True, 1),
    ]
    assert rows(study, "SELECT n FROM load_counts WHERE item = 'visits'") == [(3,)]
    assert rows(study, "SELECT topic FROM cautions") == [("diagnoses_unmapped",)]
    assert run(study) == []

    (tmp_path / "visits.csv").rename(tmp_path / "old.csv")
    write_study(tmp_path, STUDY, visits2_csv="patient_id,age_days,code\n9,1,J45\n")
    assert run(study) == [("stays", "load")]
    assert rows(study, "SELECT patient_id FROM visits UNION SELECT patient_id FROM patients") == [("9",)]


def test_a_bad_row_leaves_the_earlier_load_until_it_may_be_rejected(tmp_path):
    study = write_study(tmp_path, STUDY, visits_csv=VISITS)
    run(study)
    before = rows(study, ALL_VISITS)
    write_study(tmp_path, STUDY, visits_csv=VISITS + "SECRET,-4,,J45\n")
    done = cli("run", study)
    assert done.returncode == 2
    assert "visits.csv, row 6: the age is negative" in done.stderr
    assert "Traceback" not in done.stderr and "SECRET" not in done.stderr + done.stdout
    assert rows(study, ALL_VISITS) == before
    assert not list(tmp_path.rglob("*.part"))

    run(write_study(tmp_path, STUDY + 'bad_rows = "reject"'))
    assert rows(study, 'SELECT dataset, file, "row" FROM rejected_rows') == [("stays", "visits.csv", 6)]
    assert rows(study, ALL_VISITS) == before


def test_a_study_may_lie_in_its_datasets_folder(tmp_path):
    study = write_study(
        tmp_path / "export [1]",
        '[datasets.stays]\nformat = "synthea"\npath = "."\n',
        conditions_csv="START,PATIENT,ENCOUNTER,CODE\n2000-01-11,p,e,38341003\n",
        patients_csv="Id,BIRTHDATE,GENDER\np,2000-01-01,M\n",
    )
    run(study)
    assert rows(study, ALL_VISITS) == [("stays", "p", 0, "38341003", 10)]
    assert run(study) == []


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"visits\*\.csv: no such file"):
        run(write_study(tmp_path, STUDY))
