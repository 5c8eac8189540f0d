"""The public samples, against counts that were measured on their files independently."""

from functools import cache

import polars as pl
import pytest

from support.histories import load

SAMPLES = {
    "mimic-iv": ("mimic-iv-demo", "mimic", {}),
    "mimic-iii": ("mimic-iii-demo", "mimic", {}),
    "omop": ("mimic-iv-demo-omop", "omop", {"condition_types": [32821]}),
    "meds": ("mimic-iv-demo-meds", "meds", {}),
    "synpuf": ("desynpuf", "synpuf", {}),
    "delphi": ("delphi-synthetic/visits.csv.gz", "visits", {}),
    "synthea": ("synthea-csv", "synthea", {}),
    "fhir": ("fhir-bulk-10", "fhir", {}),
}


@pytest.fixture(scope="module")
def sample(shared_data):
    @cache
    def loaded(name, **more):
        path, format, settings = SAMPLES[name]
        return load(shared_data / "ehr" / path, format, **settings, **more)

    return loaded


@pytest.mark.parametrize(
    ("name", "patients", "visits", "others"),
    [
        ("mimic-iv", 100, 275, {"diagnoses read": 4506}),
        ("mimic-iii", 100, 129, {}),
        ("omop", 100, 275, {"diagnoses read": 3833}),
        ("meds", 100, 275, {"diagnoses read": 4506}),
        ("synpuf", 45_542, 79_990 - 207, {"visits joined to another of their day": 207}),
        ("delphi", 7143, 172_023, {"diagnoses stored": 172_248, "diagnoses unmapped": 0}),
        ("synthea", 24, 338 - 2, {"visits joined to another of their day": 2}),
        ("fhir", 13, 381, {}),
    ],
)
def test_counts(sample, name, patients, visits, others):
    loaded = sample(name)
    assert loaded.visits["patient_id"].n_unique() == len(loaded.patients) == patients
    assert loaded.visits.n_unique(["patient_id", "visit_index"]) == visits
    assert loaded.counts.items() >= ({"patients": patients, "visits": visits} | others).items()
    assert 2 * loaded.counts["rows read"] == sum(
        n for item, n in loaded.counts.items() if item.startswith("rows ")
    )
    assert loaded.counts["visits without an age"] == 0
    assert loaded.visits["age_days"].max() < 105 * 365


def test_snomed_codes_are_not_cut(sample):
    for name in ("synthea", "fhir"):
        assert sample(name).codes["code"].str.len_chars().min() >= 6


def test_meds_has_the_same_visits_as_the_mimic_tables(sample):
    tables, meds = sample("mimic-iv"), sample("meds")
    assert meds.visits.drop("age_days").equals(tables.visits.drop("age_days"))
    assert (meds.visits["age_days"] >= tables.visits["age_days"]).all()  # it dates diagnoses at discharge
    assert meds.patients.equals(tables.patients)


def test_omop_has_the_mimic_codes_less_those_that_are_no_conditions(sample, shared_data):
    people = pl.read_csv(
        shared_data / "ehr/mimic-iv-demo-omop/1_omop_data_csv/person.csv", infer_schema=False
    )
    subject = pl.col("patient_id").replace_strict(people["person_id"], people["person_source_value"])

    def codes(visits):
        return visits.select("patient_id", "code", nth=pl.int_range(pl.len()).over("patient_id", "code"))

    # Categories as the two give them, so that OMOP's unversioned V and E codes must have been read rightly.
    omop, tables = codes(sample("omop").visits.with_columns(subject)), codes(sample("mimic-iv").visits)
    assert omop.join(tables, on=omop.columns, how="anti").is_empty()

    omop = codes(sample("omop", codes="verbatim").visits.with_columns(subject))
    absent = codes(sample("mimic-iv", codes="verbatim").visits).join(omop, on=omop.columns, how="anti")[
        "code"
    ]
    assert (len(omop), len(absent)) == (3640, 4506 - 3640)
    # Health status and history, external causes, adverse effects, symptoms and test findings.
    assert absent.str.contains("^([VZ]|E[89]|[WXY]|T[345]|R|7[89])").all()
