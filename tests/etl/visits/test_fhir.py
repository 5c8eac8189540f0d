import json

import pytest

from attendb.errors import InputError
from support.exports import ICD10
from support.histories import load, write

SNOMED = "http://snomed.info/sct"
PATIENT = {"resourceType": "Patient", "id": "p", "birthDate": "2000-01-01", "gender": "female"}
SUBJECT = {"subject": {"reference": "Patient/p"}}


def condition(code, system=ICD10, **fields):
    return {
        "resourceType": "Condition",
        **SUBJECT,
        "code": {"coding": [{"system": system, "code": code}]},
        **fields,
    }


def encounter(name, day, **fields):
    return {
        "resourceType": "Encounter",
        "id": name,
        **SUBJECT,
        "period": {"start": f"2000-01-{day}"},
        **fields,
    }


def bundle(*entries):
    return {"resourceType": "Bundle", "entry": list(entries)}


def status(code):
    return {"verificationStatus": {"coding": [{"code": code}]}}


@pytest.fixture
def export(tmp_path):
    def loaded(*resources, **settings):
        write(
            tmp_path / "all.ndjson",
            "".join(json.dumps(resource) + "\n" for resource in (PATIENT, *resources)),
        )
        return load(tmp_path, "fhir", **{"codes": "icd10", **settings})

    return loaded


def test_choosing_among_codings(export, tmp_path):
    write(tmp_path / "Observation.000.ndjson", '{"resourceType": "Observation"}\n')
    write(tmp_path / "log.ndjson", '{"exportId": "1"}\n')
    both = condition("38341003", SNOMED, encounter={"reference": "urn:uuid:e"}, onsetDateTime="1999")
    both["code"]["coding"].append({"system": ICD10, "code": "I10"})
    visit = encounter(
        "e", "11T23:00:00-05:00", subject={"reference": "https://ehr.invalid/Patient/p/_history/2"}
    )
    resources = [visit, both, condition("E11.9", recordedDate="2000-01-21")]
    loaded = export(*resources)
    assert (loaded.histories(), loaded.patients.rows()) == (
        {"p": [(10, ["I10"]), (20, ["E11"])]},
        [("p", "F")],
    )
    assert export(*resources, codes="verbatim").visits["code"].to_list() == ["38341003", "E11.9"]
    snomed = export(*resources, codes="verbatim", code_system=SNOMED)
    assert (snomed.visits["code"].to_list(), snomed.counts["rows without a code"]) == (["38341003"], 1)


def test_lines_that_are_no_resource(export, tmp_path):
    lines = ['{"resourceType": "Cond', "[]", json.dumps(condition("I10") | {"code": "I10"}), "[" * 100_000]
    write(tmp_path / "Condition.001.ndjson", "\n".join(lines))
    good = condition("I10", recordedDate="2000-01-11")
    with pytest.raises(InputError, match=r"Condition\.001\.ndjson, row 1: it is not a FHIR R4 resource"):
        export(good)
    assert [line for line, _ in export(good, bad_rows="reject").rejected] == [1, 2, 3, 4]


def test_a_contained_encounter_is_local_to_its_condition(export):
    local = {"encounter": {"reference": "#e"}}
    resources = [
        condition("I10", contained=[encounter("e", 21)], **local),
        condition("E11", contained=[encounter("e", 11, subject=None)], **local),
    ]
    assert export(*resources).histories() == {"p": [(10, ["E11"]), (20, ["I10"])]}


def test_an_encounter_may_list_or_contain_its_conditions(export):
    def listing(*references):
        return {"diagnosis": [{"condition": {"reference": reference}} for reference in references]}

    loaded = export(
        condition("J18", id="1", recordedDate="2000-01-12"),
        condition("N17", id="2", recordedDate="2000-01-15"),
        encounter("later", 21, contained=[condition("I10", id="1")], **listing("#1", "Condition/2")),
        encounter("stay", 11, **listing("Condition/1", "Condition/2")),
    )
    assert loaded.histories() == {"p": [(10, ["J18", "N17"]), (20, ["I10"])]}


def test_bundles_with_references_by_full_url(export):
    entries = [
        {"fullUrl": "urn:uuid:1", "resource": encounter("e", 11)},
        {"resource": condition("I10", encounter={"reference": "urn:uuid:1"})},
        {"resource": {"resourceType": "Observation"}},
        {"resource": bundle({"resource": condition("E11", recordedDate="2000-01-21")})},
        {"resource": condition("J45", recordedDate="2000-01-21", subject=None)},
    ]
    loaded = export(bundle(*entries), bad_rows="reject")
    assert loaded.histories() == {"p": [(10, ["I10"]), (20, ["E11"])]}
    assert loaded.counts.items() >= {"rows read": 6, "rows kept": 4, "rows rejected": 1}.items()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"lastUpdated": "2020-01-01T12:00:00+05:00"}, {"lastUpdated": "2020-01-01T08:00:00Z"}),
        ({"versionId": "9"}, {"versionId": "10"}),
    ],
)
def test_only_the_latest_version_counts(export, old, new):
    day = {"recordedDate": "2000-01-11"}
    loaded = export(
        condition("C50", id="1", meta=new, **status("refuted"), **day),
        condition("C50", id="1", meta=old, **day),
        condition("J45", id="2", meta=old, **status("refuted"), **day),
        condition("J44", id="2", meta=new, **day),
        condition("E11", id="3", meta=new, **day),
        bundle({"request": {"method": "DELETE", "url": "Condition/3"}}),
    )
    assert (loaded.visits["code"].to_list(), loaded.counts["rows with a later version"]) == (["J44"], 3)


def test_what_is_void_or_about_no_patient(export):
    loaded = export(
        condition("C50", **status("entered-in-error")),
        condition("C51", verificationStatus="refuted"),
        condition("C52", verificationStatus={"text": "Entered in Error"}),
        condition("C53", subject={"reference": "Group/p"}, recordedDate="2000-01-21"),
        encounter("e", 11, status="entered-in-error"),
        encounter("unused", "never"),
        encounter("malformed", 11, period="x"),
        condition(
            "I10", encounter={"reference": "Encounter/e"}, recordedDate="2000-01-21", **status("provisional")
        ),
    )
    assert loaded.histories() == {"p": [(20, ["I10"])]}
    assert loaded.counts["rows refuted, cancelled or entered in error"] == 4


@pytest.mark.parametrize(
    ("onset", "age"),
    [
        ({"onsetDateTime": "2000-01-11"}, 10),
        ({"onsetDateTime": "2001"}, 366),
        ({"onsetDateTime": "2000-02"}, 31),
        ({"onsetDateTime": "2002"}, 741),  # recorded within that year
        ({"onsetPeriod": {"start": "2000-01-11"}}, 10),
        ({"onsetAge": {"value": 1, "code": "a"}}, 366),
        ({"onsetRange": {"low": {"value": 2, "unit": "weeks"}}}, 14),
        ({"onsetString": "2001"}, 366),
        ({"onsetString": "in childhood"}, 741),
    ],
)
def test_onset_orders_conditions_without_an_encounter(export, onset, age):
    loaded = export(
        condition("J45", recordedDate="2002-01-11", **onset), condition("I10", recordedDate="2000-04-10")
    )
    assert loaded.histories() == {"p": sorted([(age, ["J45"]), (100, ["I10"])])}


def test_the_year_of_birth_as_onset_and_no_date_at_all(export):
    born = PATIENT | {"birthDate": "2000-06-01", "meta": {"versionId": "2"}}
    loaded = export(born, condition("Q90", onsetDateTime="2000"), condition("I10"))
    assert (loaded.histories(), loaded.counts["rows without a date"]) == ({"p": [(0, ["Q90"])]}, 1)


@pytest.mark.parametrize(
    ("system", "code", "settings", "tokens"),
    [
        ("urn:oid:2.16.840.1.113883.6.90", "E11.9", {}, ["E11"]),
        ("urn:oid:2.16.840.1.113883.6.103", "V10.3", {}, ["Z85"]),
        ("https://smt.esante.gouv.fr/terminologie-cim-10", "E11.2", {}, ["E11"]),
        ("http://hl7.org/fhir/sid/icd-10", "J21.8 B95.6", {}, ["B95", "J21"]),
        ("http://hl7.org/fhir/sid/icd-10", "J21.8 B95.6", {"codes": "verbatim"}, ["B95.6", "J21.8"]),
        ("http://hl7.org/fhir/sid/icd-10-pcs", "B201YZZ", {}, ["B201YZZ"]),
        ("http://hl7.org/fhir/sid/icpc-2", "K86", {}, ["OTHER:K86"]),
        ("urn:local", "E11.9", {"code_system": "urn:local", "icd_version": 10}, ["E11"]),
    ],
)
def test_systems(export, system, code, settings, tokens):
    assert (
        export(condition(code, system, recordedDate="2000-01-11"), **settings).visits["code"].to_list()
        == tokens
    )


def test_references_by_identifier_tell_patients_apart(export):
    subjects = [{"reference": f"Patient?identifier=http://x/Mrn/Ids|{name}"} for name in ("1/3", "2/3")]
    subjects += [{"identifier": {"value": "4"}}]
    loaded = export(*(condition("I10", recordedDate="2000-01-11", subject=subject) for subject in subjects))
    assert (list(loaded.histories()), loaded.counts["patients who are not listed"]) == (
        ["1/3", "2/3", "4"],
        3,
    )
