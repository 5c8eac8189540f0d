"""What holds for all formats alike."""

import random
import re
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attendb.errors import InputError
from attendb.etl.visits.cautions import CODE_KEYS
from attendb.etl.visits.settings import VisitsDataset
from reference.histories import histories
from support.exports import LAYOUTS, NULLS, Diagnosis
from support.histories import load

CODES = ["I10", "E11.9", "N18.30", "J45.909", "S72.001A", "V43.52XA"]


def cohort():
    """With visits that have no id, visits that share a day, and ids that R writes as 1e+05."""
    draw, people, diagnoses = random.Random(0), {}, []
    for patient in [100_000, 2_500_000, *range(1, 30)]:
        people[patient] = (date(1940, 1, 1) + timedelta(draw.randrange(20_000)), draw.choice("FM"))
        days = [date(2010, 1, 1) + timedelta(draw.randrange(4000)) for _ in range(4)]
        for _ in range(6):
            visit, day = draw.choice([None, 100_000 * (len(diagnoses) + 1)]), draw.choice(days)
            diagnoses += [
                Diagnosis(patient, visit, day, code) for code in draw.sample(CODES, draw.randint(1, 3))
            ]
    return people, diagnoses


@pytest.mark.parametrize("saver", NULLS)
@pytest.mark.parametrize("layout", ["table", "three tables", "omop", "meds", "fhir", "synthea"])
def test_one_cohort_gives_the_same_visits(tmp_path, layout, saver):
    people, diagnoses = cohort()
    format, write = LAYOUTS[layout]
    write(tmp_path, people, diagnoses, saver)
    loaded = load(tmp_path, format, codes="icd10")
    plain = [(str(d.patient), d.visit, d.day, people[d.patient][0], d.code[:3]) for d in diagnoses]
    assert loaded.histories() == histories(plain)
    assert dict(loaded.patients.rows()) == {str(patient): sex for patient, (_, sex) in people.items()}
    assert loaded.cautions == {}


faulty = st.builds(
    Diagnosis,
    patient=st.sampled_from([None, 1, 2, 4]),
    visit=st.sampled_from([None, 7, 8]),
    day=st.sampled_from([None, date(2020, 1, 2), date(2021, 1, 2), date(1900, 1, 1), "2020-02-30"]),
    code=st.sampled_from([None, "I10", "E11;J45", "x" * 1001]),
).filter(lambda row: row.patient or row.day or row.code)  # an empty line is no row


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=8)
@given(diagnoses=st.lists(faulty, max_size=12), saver=st.sampled_from(sorted(NULLS)), cut=st.booleans())
def test_every_row_is_kept_or_counted_by_reason(layout, diagnoses, saver, cut):
    people = {patient: (date(1950, 1, patient), "F") for patient in (1, 2, 3, 5)}
    format, write = LAYOUTS[layout]
    with tempfile.TemporaryDirectory() as name:
        written = write(Path(name), people, [Diagnosis(5, 1, date(2020, 1, 1), "I10"), *diagnoses], saver)
        for path in Path(name).iterdir() if cut else ():
            path.write_text(path.read_text() + '"cut short\n')
            written += 1
        counts = load(
            Path(name), format, codes="verbatim" if format == "synpuf" else "icd10", bad_rows="reject"
        ).counts
    assert (
        counts.pop("rows read") == written == sum(n for item, n in counts.items() if item.startswith("rows "))
    )
    assert (
        counts["diagnoses read"] == counts["diagnoses stored"] + counts["diagnoses repeated within a visit"]
    )


def fits(format, key):
    values = {
        "columns": {"date": "x"}, "missing": [], "condition_types": [1], "code_prefixes": ["x"], "icd_version": 9,
        "omop_codes": "concept", "date_format": "sas", "bad_rows": "reject", "codes": "verbatim", "encoding": "cp850",
    }  # fmt: skip
    return VisitsDataset(**{"format": format, "path": "x", key: values.get(key, "x")})


@pytest.mark.parametrize("format", CODE_KEYS)
def test_the_keys_that_a_caution_advises_are_those_of_its_format(format):
    for key in re.split(", | and ", CODE_KEYS[format]):
        fits(format, key.partition(".")[0])


SPOILERS = {
    "no header": (lambda text: text.partition("\n")[2], None),
    "other header": (lambda text: re.sub("^[^,]*", "who", text), None),
    "open date": (lambda text: text.replace("2020-01-15", "01/02/2020"), {"date_format": "day-first"}),
    "year first": (lambda text: text.replace("2020-01-15", "20-01-15"), {"date_format": "year-first"}),
    "no day": (lambda text: text.replace("2020-01-15", "2020-01-32"), {"bad_rows": "reject"}),
    "before birth": (lambda text: text.replace("2020-01-15", "1900-01-15"), {"bad_rows": "reject"}),
    "encoding": (lambda text: text.replace("E11", "E11\x81"), {"encoding": "latin-1"}),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("layout", ["table", "omop", "meds", "mimic", "synthea", "synpuf"])
def test_an_error_names_the_spoilt_file_and_a_cure_that_works(tmp_path, layout, spoiler):
    diagnoses = [Diagnosis(1, 7, date(2020, 1, 15), "E11"), Diagnosis(1, 8, date(2021, 1, 1), "I10")]
    (format, write), (spoil, cure) = LAYOUTS[layout], SPOILERS[spoiler]
    write(tmp_path, {1: (date(1950, 1, 1), "F")}, diagnoses, "clean")
    # The last by name is the table of visits where there is one, whose dates prevail.
    paths = [path for path in tmp_path.iterdir() if spoil(path.read_text()) != path.read_text()]
    path = max(paths, key=lambda path: (not re.match("(?i)cond|diag", path.name), path.name))
    rows = [row for row, line in enumerate(path.read_text().splitlines(), 1) if "2020-01-15" in line]
    path.write_bytes(spoil(path.read_text()).encode("latin-1"))
    with pytest.raises(InputError) as refusal:
        load(tmp_path, format, codes="verbatim")
    message = str(refusal.value)
    assert message.startswith(f"{path}, row {rows[0]}:" if cure and spoiler != "encoding" else str(path))
    advised = set(re.findall(r"(?<![{,] )\b(\w+) = ", message))
    for key in advised:
        fits(format, key)
    if cure:
        assert cure.keys() <= advised
        assert "I10" in " ".join(load(tmp_path, format, codes="verbatim", **cure).visits["code"])
    assert ("header row seems to be missing" in message) == (spoiler == "no header")
