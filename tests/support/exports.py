"""One cohort in each format, as a careful program, pandas or R would save it."""

import json
from dataclasses import dataclass
from datetime import date

ICD10 = "http://hl7.org/fhir/sid/icd-10-cm"
NULLS = {"clean": "", "pandas": "", "r": "NA", "database": "NULL"}


@dataclass(frozen=True)
class Diagnosis:
    """Any field may be None, and a date may be any text."""

    patient: int | None
    visit: int | None
    day: date | str | None
    code: str | None


def _cell(value, saver, nullable):
    if value is None:
        return NULLS[saver]
    if isinstance(value, int) and saver == "pandas" and nullable:
        return f"{value}.0"
    if isinstance(value, int) and saver == "r":  # whichever is shorter
        digits = str(value).rstrip("0") or "0"
        short = f"{value:.{len(digits) - 1}e}"
        return short if len(short) < len(str(value)) else str(value)
    return f'"{value}"' if saver == "r" and isinstance(value, str) else str(value)


def _save(path, header, rows, saver):
    """pandas and R add a column of row names. pandas turns whole numbers to floats if one is missing."""
    header = header.split()
    nullable = [any(row[place] is None for row in rows) for place in range(len(header))]
    lines = [[_cell(name, saver, False) for name in header]]
    lines += [[_cell(value, saver, gap) for value, gap in zip(row, nullable, strict=True)] for row in rows]
    if saver in ("pandas", "r"):
        lines = [[str(number or ""), *line] for number, line in enumerate(lines)]
    path.write_text("".join(",".join(line) + "\n" for line in lines), encoding="utf-8")
    return len(rows)


def _visits(diagnoses):
    found = {(d.patient, d.visit): d.day for d in diagnoses if d.visit and d.patient}
    return [(patient, visit, day) for (patient, visit), day in found.items()]


def _table(folder, people, diagnoses, saver):
    rows = [(d.patient, d.visit, d.day, d.code, *people.get(d.patient, (None, None))) for d in diagnoses]
    return _save(folder / "v.csv", "patient_id visit_id date code birth_date sex", rows, saver)


def _three_tables(folder, people, diagnoses, saver):
    rows = [(d.patient, d.visit, None if d.visit else d.day, d.code) for d in diagnoses]
    return (
        _save(folder / "a.csv", "patient_id visit_id date code", rows, saver)
        + _save(folder / "b.csv", "patient_id visit_id date", _visits(diagnoses), saver)
        + _save(folder / "c.csv", "patient_id DOB Gender", [(p, *own) for p, own in people.items()], saver)
    )


def _omop(folder, people, diagnoses, saver):
    persons = [(p, b.year, b.month, b.day, 8532 if sex == "F" else 8507) for p, (b, sex) in people.items()]
    return (
        _save(
            folder / "condition_occurrence.csv",
            "person_id visit_occurrence_id condition_start_date condition_source_value condition_start_datetime",
            [(d.patient, d.visit, d.day, d.code, None) for d in diagnoses],
            saver,
        )
        + _save(
            folder / "visit_occurrence.csv",
            "person_id visit_occurrence_id visit_start_date",
            _visits(diagnoses),
            saver,
        )
        + _save(
            folder / "person.csv",
            "person_id year_of_birth month_of_birth day_of_birth gender_concept_id",
            persons,
            saver,
        )
    )


def _meds(folder, people, diagnoses, saver):
    rows = [(p, birth, "MEDS_BIRTH") for p, (birth, _) in people.items()]
    rows += [(p, None, f"GENDER//{sex}") for p, (_, sex) in people.items()]
    rows += [(d.patient, d.day, d.code and f"ICD10CM/{d.code}") for d in diagnoses]
    return _save(folder / "0.csv", "subject_id time code", rows, saver)


def _fhir(folder, people, diagnoses, saver):
    def to(kind, name):
        return name and {"reference": f"{kind}/{name}"}

    def coded(code):
        return code and {"coding": [{"system": ICD10, "code": code}]}

    sexes = {"F": "female", "M": "male"}
    resources = {
        "Patient": [
            {"id": p, "birthDate": birth, "gender": sexes[sex]} for p, (birth, sex) in people.items()
        ],
        "Encounter": [
            {"id": visit, "subject": to("Patient", patient), "period": day and {"start": day}}
            for patient, visit, day in _visits(diagnoses)
        ],
        "Condition": [
            {"subject": to("Patient", d.patient), "encounter": to("Encounter", d.visit)}
            | {"recordedDate": d.day, "code": coded(d.code)}
            for d in diagnoses
        ],
    }
    for kind, some in resources.items():
        lines = []
        for resource in some:
            if saver == "r":  # jsonlite
                resource = {key: {} if value is None else value for key, value in resource.items()}
            elif saver != "pandas":
                resource = {key: str(v) if key == "id" else v for key, v in resource.items() if v is not None}
            lines.append(json.dumps({"resourceType": kind, **resource}, default=str) + "\n")
        (folder / f"{kind}.ndjson").write_text("".join(lines), encoding="utf-8")
    return sum(map(len, resources.values()))


def _mimic(folder, people, diagnoses, saver):
    rows = [(d.patient, d.visit, d.code, 10) for d in diagnoses]
    return (
        _save(folder / "diagnoses_icd.csv", "subject_id hadm_id icd_code icd_version", rows, saver)
        + _save(folder / "admissions.csv", "subject_id hadm_id admittime", _visits(diagnoses), saver)
        + _save(
            folder / "patients.csv", "subject_id dob gender", [(p, *own) for p, own in people.items()], saver
        )
    )


def _synthea(folder, people, diagnoses, saver):
    rows = [(d.patient, d.visit, d.day, d.code) for d in diagnoses]
    return (
        _save(folder / "conditions.csv", "PATIENT ENCOUNTER START CODE", rows, saver)
        + _save(folder / "encounters.csv", "PATIENT Id START", _visits(diagnoses), saver)
        + _save(
            folder / "patients.csv", "Id BIRTHDATE GENDER", [(p, *own) for p, own in people.items()], saver
        )
    )


def _synpuf(folder, people, diagnoses, saver):
    rows = [(d.patient, d.visit, d.day, d.code, d.code) for d in diagnoses]
    persons = [(p, birth, 2 if sex == "F" else 1) for p, (birth, sex) in people.items()]
    header = "DESYNPUF_ID CLM_ID CLM_ADMSN_DT ICD9_DGNS_CD_1 ICD9_DGNS_CD_2"
    return _save(folder / "Inpatient_Claims.csv", header, rows, saver) + _save(
        folder / "Beneficiary_Summary.csv", "DESYNPUF_ID BENE_BIRTH_DT BENE_SEX_IDENT_CD", persons, saver
    )


LAYOUTS = {
    "table": ("visits", _table),
    "three tables": ("visits", _three_tables),
    "omop": ("omop", _omop),
    "meds": ("meds", _meds),
    "fhir": ("fhir", _fhir),
    "mimic": ("mimic", _mimic),
    "synthea": ("synthea", _synthea),
    "synpuf": ("synpuf", _synpuf),
}
"""Each with its format, and a writer that returns the number of rows written.

`people` holds each patient's birth date and sex.
"""
