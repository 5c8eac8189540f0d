from datetime import datetime

import polars as pl
import pytest

from attendb.errors import InputError
from support.histories import load, write


def mimic_iv(folder, diagnoses="1,11,V103,9\n1,10,I109,10\n"):
    write(folder / "patients.csv", "subject_id,gender,anchor_age,anchor_year\n1,F,1,2101\n")
    write(
        folder / "admissions.csv", "subject_id,hadm_id,admittime\n1,10,2100-01-21 09:00:00\n1,11,2100-01-11\n"
    )
    write(folder / "diagnoses_icd.csv", "subject_id,hadm_id,icd_code,icd_version\n" + diagnoses)


def test_mimic_iv_by_admission_time(tmp_path):
    mimic_iv(tmp_path / "hosp")
    assert load(tmp_path, "mimic").histories() == {"1": [(10, ["Z85"]), (20, ["I10"])]}


def test_mimic_iii_is_icd9_and_its_masked_age_is_91(tmp_path):
    write(tmp_path / "PATIENTS.csv", "SUBJECT_ID,GENDER,DOB\n1,M,1800-06-01 00:00:00\n")
    write(tmp_path / "ADMISSIONS.csv", "SUBJECT_ID,HADM_ID,ADMITTIME\n1,10,2100-06-01 09:00:00\n")
    write(tmp_path / "DIAGNOSES_ICD.csv", "SUBJECT_ID,HADM_ID,ICD9_CODE\n1,10,V103\n1,10,\n")
    loaded = load(tmp_path, "mimic")
    [(age, codes)] = loaded.histories()["1"]
    assert (round(age / 365.25), codes, loaded.counts["rows without a code"]) == (91, ["Z85"], 1)


def test_a_diagnosis_without_its_admission_is_a_bad_row(tmp_path):
    mimic_iv(tmp_path, "1,10,I10,10\n1,99,I10,10\n")
    with pytest.raises(InputError, match=r"diagnoses_icd\.csv, row 3: the diagnosis has no date"):
        load(tmp_path, "mimic")


def test_a_table_that_is_missing_or_there_twice(tmp_path):
    mimic_iv(tmp_path / "old")
    mimic_iv(tmp_path / "new")
    with pytest.raises(InputError, match="both hold a table diagnoses_icd"):
        load(tmp_path, "mimic")
    (tmp_path / "new" / "admissions.csv").unlink()
    with pytest.raises(InputError, match='has no table admissions, which format "mimic" needs'):
        load(tmp_path / "new", "mimic")


@pytest.fixture
def omop(tmp_path):
    conditions = {
        "PERSON_ID": 1,
        "VISIT_OCCURRENCE_ID": [7, 7, None, 7],
        "CONDITION_START_DATE": ["2000-01-12", "2000-01-13", "2000-01-21", "2000-01-12"],
        "CONDITION_SOURCE_VALUE": ["4019  ", "V103", "E871", "Sinus rhythm"],
        "CONDITION_SOURCE_CONCEPT_ID": [0, 0, 55, 0],
        "CONDITION_CONCEPT_ID": [320128, 0, 435515, 0],
        "CONDITION_TYPE_CONCEPT_ID": [32821, 32821, 32821, 32817],
    }
    (tmp_path / "CONDITION_OCCURRENCE").mkdir()
    for number, part in enumerate(pl.DataFrame(conditions).iter_slices(2)):
        part.write_parquet(tmp_path / "CONDITION_OCCURRENCE" / f"part-{number}.snappy.parquet")
    write(tmp_path / "Person.csv", "person_id,year_of_birth,month_of_birth,gender_concept_id\n1,2000,,8532\n")
    write(
        tmp_path / "visit_occurrence.csv", "person_id,visit_occurrence_id,visit_start_date\n1,7,2000-01-11\n"
    )
    concepts = (
        'concept_id\tconcept_name\tvocabulary_id\n55\t"Low" sodium\tICD10CM\n320128\tHypertension\tSNOMED\n'
    )
    write(tmp_path / "CONCEPT.csv", concepts)
    return tmp_path


def test_omop_source_codes_take_their_version_from_concept_or_visit(omop):
    loaded = load(omop, "omop", condition_types=[32821])
    assert loaded.histories() == {"1": [(10, ["I10", "Z85"]), (20, ["E87"])]}
    assert (loaded.counts["rows of other condition types"], loaded.patients.rows()) == (1, [("1", "F")])
    (omop / "CONCEPT.csv").unlink()
    header = "person_id,condition_start_date,condition_source_value"
    write(omop / "CONDITION_OCCURRENCE" / "part-2.csv", f"{header}\n1,2020-01-01,I10\n")
    with pytest.raises(InputError, match=r"part-1\.snappy\.parquet, row 1: .*add the CONCEPT table"):
        load(omop, "omop")


def test_omop_concept_ids(omop):
    loaded = load(omop, "omop", omop_codes="concept")
    assert loaded.codes.select("code", "label").rows() == [("320128", "Hypertension"), ("435515", None)]
    assert loaded.counts["rows without a code"] == 2


def conditions(folder, columns, *rows):
    lines = "".join(f"1,2000-01-{11 + day},{row}\n" for day, row in enumerate(rows))
    write(folder / "condition_occurrence.csv", f"person_id,condition_start_date,{columns}\n{lines}")


def test_omop_source_concepts_give_the_code_and_its_vocabulary(tmp_path):
    concepts = [
        "1,Read,H33..00",
        "2,ICD10CM,I10",
        "3,ICD9CM,V10.3",
        "4,ICD9Proc,38.9",
        "5,SNOMED,44054006",
        '6,"',
        "7,Local,K21.0",
    ]
    write(tmp_path / "concept.csv", "\n".join(["concept_id,vocabulary_id,concept_code", *concepts]))
    rows = ["H3300,1", ",2", "48213,2.0", "V103,3", "389,4", "E11.9,5", "J45,9", "K21.0,7"]
    conditions(tmp_path, "condition_source_value,condition_source_concept_id", *rows)
    loaded = load(tmp_path, "omop")
    assert loaded.visits["code"].to_list() == ["H3300", "I10", "I10", "Z85", "389", "E11", "J45", "K21"]
    assert loaded.counts["diagnoses unmapped"] == 2
    assert loaded.counts["diagnoses whose source concept is not listed"] == 1
    conditions(tmp_path, "condition_source_concept_id", "2")
    assert load(tmp_path, "omop").visits["code"].to_list() == ["I10"]


def test_omop_condition_status(tmp_path):
    rows = ["I10,32902,", "C50,32892,", "C61,0,Ruled out", "E11,,"]
    conditions(
        tmp_path, "condition_source_value,condition_status_concept_id,condition_status_source_value", *rows
    )
    assert load(tmp_path, "omop").visits["code"].to_list() == ["I10", "E11"]
    assert load(tmp_path, "omop", condition_statuses=[32892, 32902]).visits["code"].to_list() == [
        "I10",
        "C50",
    ]


@pytest.mark.parametrize(
    ("person", "visits", "expected"),
    [
        (
            "2000,1,1,1900-01-01",
            ["2000-01-11,1900-01-01 00:00", "2000-01-21,1900-01-01 00:00"],
            [(10, "I10"), (20, "E11")],
        ),
        (
            "2000.0,,,2000-01-06 08:00",
            [",2000-01-11 09:00", "2000-01-11,2000-01-11 08:00"],
            [(5, "E11"), (5, "I10")],
        ),
        ("2000,NULL,NULL,1900-01-01", ["2000-01-11,", "2000-01-21,"], [(10, "I10"), (20, "E11")]),
    ],
)
def test_omop_dates_prevail_over_their_datetimes(tmp_path, person, visits, expected):
    write(
        tmp_path / "person.csv",
        f"person_id,year_of_birth,month_of_birth,day_of_birth,birth_datetime\n1,{person}\n",
    )
    header = "person_id,visit_occurrence_id,visit_start_date,visit_start_datetime"
    write(tmp_path / "visit_occurrence.csv", f"{header}\n1,7,{visits[0]}\n1,8,{visits[1]}\n")
    conditions(tmp_path, "visit_occurrence_id,condition_source_value", "7,I10", "8,E11")
    assert load(tmp_path, "omop").visits.select("age_days", "code").rows() == expected


@pytest.mark.parametrize(
    ("cells", "sex"), [("2000000001,8532,", "F"), ("8507.0,,", "M"), ("0,,Female", "F"), ("0,0,2", None)]
)
def test_omop_sex(tmp_path, cells, sex):
    header = "person_id,year_of_birth,gender_concept_id,sex_at_birth_concept_id,gender_source_value"
    write(tmp_path / "person.csv", f"{header}\n1,2000,{cells}\n")
    conditions(tmp_path, "condition_source_value", "I10")
    loaded = load(tmp_path, "omop")
    assert (loaded.patients["sex"].item(), loaded.counts["patients without a sex"]) == (sex, sex is None)


def events(folder, *rows, **settings):
    lines = "".join(f"1,{day and f'2000-01-{day}'},{code}\n" for day, code in rows)
    return load(write(folder / "0.csv", f"subject_id,time,code,text_value\n{lines}"), "meds", **settings)


@pytest.mark.parametrize(
    ("code", "token"),
    [
        ("ICD10CM//I10//start", "I10"),
        ("DIAGNOSIS//ICD9CM:V10.3", "Z85"),
        ("DIAGNOSIS//I10//primary", "I10"),
        ("DIAGNOSIS//primary//I10", "I10"),
        ("DIAGNOSIS//READ//H3300", "H3300"),
        ("DIAGNOSIS//ICPC//K86", "OTHER:K86"),
    ],
)
def test_meds_code_layouts(tmp_path, code, token):
    loaded = events(tmp_path, ("", "ICD10CM/Q90.9"), (11, code), (21, "ICD10CM//E11//end"))
    assert loaded.visits["code"].to_list() == [token]
    assert loaded.counts["rows without a date"] == loaded.counts["rows that end a condition"] == 1


@pytest.mark.parametrize(
    ("birth", "sex", "settings"),
    [
        ("DOB", "MIMIC_IV_Gender/F", {}),
        ("SNOMED/184099003", "Gender/8532", {}),
        ("MEDS_BIRTH", "SEX,female", {}),
        ("MEDS_BIRTH", "FEMALE", {}),
        ("GEBURT", "G_F", {"birth_code": "GEBURT", "sex_prefix": "G_"}),
    ],
)
def test_meds_names_for_birth_and_sex(tmp_path, birth, sex, settings):
    rows = [
        ("01", birth),
        ("", sex),
        (11, "D101"),
        (12, "LAB//SEX_HORMONE"),
        (12, "BABY_SEX//M"),
        (12, "PROCEDURE//BIRTH"),
    ]
    loaded = events(tmp_path, *rows, codes="verbatim", code_prefixes=["D1"], **settings)
    assert (loaded.histories(), loaded.patients.rows()) == ({"1": [(10, ["D101"])]}, [("1", "F")])
    with pytest.raises(InputError, match=r"holds no diagnosis.*code_prefixes"):
        events(tmp_path, *rows)


def test_meds_shards_under_data(tmp_path):
    shards = {
        "train": [(None, "GENDER//F"), (1, "MEDS_BIRTH"), (11, "DIAGNOSIS//ICD//9//V103"), (11, "LAB//1")],
        "tuning": [(21, "ICD10CM/E11.9"), (21, "SNOMED/38341003")],
    }
    for name, events in shards.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        rows = [(1, day and datetime(2000, 1, day), code) for day, code in events]
        pl.DataFrame(rows, ["subject_id", "time", "code"], orient="row").write_parquet(
            tmp_path / "data" / name / "0.parquet"
        )
    write(tmp_path / "metadata" / "codes.csv", "code,description\n")
    loaded = load(tmp_path, "meds")
    assert loaded.histories() == {"1": [(10, ["Z85"]), (20, ["E11"])]}
    assert (loaded.counts["rows of other events"], loaded.patients.rows()) == (2, [("1", "F")])
    snomed = load(tmp_path, "meds", code_prefixes=["SNOMED/"], codes="verbatim")
    assert snomed.histories() == {"1": [(20, ["SNOMED/38341003"])]}


def test_synpuf_joins_a_claim_to_its_continuation(tmp_path):
    write(
        tmp_path / "DE1_0_2008_to_2010_Inpatient_Claims_Sample_1.csv",
        """
        DESYNPUF_ID,CLM_ID,CLM_ADMSN_DT,ADMTNG_ICD9_DGNS_CD,ICD9_DGNS_CD_1,ICD9_DGNS_CD_2,ICD9_PRCDR_CD_1
        00E1,1,20000111,650,,4019,0389
        00E1,1,20000111,650,V103,,
        """,
    )
    for year in (2008, 2009):
        people = "DESYNPUF_ID,BENE_BIRTH_DT,BENE_SEX_IDENT_CD\n00E1,20000101,2\n"
        write(tmp_path / f"DE1_0_{year}_Beneficiary_Summary_File_Sample_1.csv", people)
    loaded = load(tmp_path, "synpuf")
    assert (loaded.histories(), loaded.patients.rows()) == ({"00E1": [(10, ["I10", "Z85"])]}, [("00E1", "F")])


def test_synthea_keeps_snomed_codes_and_their_names(tmp_path):
    write(
        tmp_path / "conditions.csv",
        "START,PATIENT,ENCOUNTER,CODE,DESCRIPTION\n2000-01-12,p,e,38341003,High\n",
    )
    write(tmp_path / "encounters.csv", "Id,START,PATIENT\ne,2000-01-11T23:00:00Z,p\n")
    write(tmp_path / "patients.csv", "Id,BIRTHDATE,GENDER\np,2000-01-01,M\n")
    loaded = load(tmp_path, "synthea")
    assert (loaded.histories(), loaded.codes["label"].to_list()) == ({"p": [(10, ["38341003"])]}, ["High"])


def test_a_label_needs_most_of_the_codes_patients(tmp_path):
    rows = [("a", "1", "Asthma"), ("b", "1", "Asthma"), *[("c", "1", "A private note")] * 5]
    rows += [("a", "2", ""), ("b", "2", "A private note")]
    lines = "".join(f"2000-01-01,e,{','.join(row)}\n" for row in rows)
    write(tmp_path / "conditions.csv", "START,ENCOUNTER,PATIENT,CODE,DESCRIPTION\n" + lines)
    assert load(tmp_path, "synthea").codes["label"].to_list() == ["Asthma", None]
