"""A load that takes patients over from the last one equals a load from nothing."""

import random
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest

from attendb.errors import CheckError
from attendb.etl.visits import piles, reading, step
from attendb.schema.warehouse import Warehouse
from support.exports import LAYOUTS, Diagnosis
from support.studies import rows, run, write_study

STUDY = '[datasets.d]\nformat = "{}"\npath = "export"\nbad_rows = "reject"\n'
TABLES = ["visit", "stay", "patient", "group", "code", "load_count", "rejected_row", "caution"]
HEADER = "patient_id,visit_id,date,code,birth_date,sex"
CODES = ["I10", "E11.9", "N18.30", "J45.909", "4019", "X", "I10;E11", None]


def stored(study):
    current = "SELECT result_id FROM results WHERE kind = 'dataset'"
    with Warehouse(study.with_name("warehouse.duckdb")).read() as con:
        query = "SELECT * EXCLUDE (result_id) FROM {}_facts WHERE result_id IN ({}) ORDER BY ALL"
        return {table: con.execute(query.format(table, current)).fetchall() for table in TABLES}


def assert_fresh(study):
    fresh = study.parent.with_name("fresh")
    shutil.rmtree(fresh, ignore_errors=True)
    shutil.copytree(study.with_name("export"), fresh / "export")
    run(write_study(fresh, study.read_text()))
    assert stored(study) == stored(fresh / study.name)


@pytest.fixture
def placed(monkeypatch):
    """Runs a study, and returns how many patients were checked and ordered."""
    counts, place = [], reading.placed

    def counting(rows, account):
        counts.append(rows["patient"].n_unique())
        return place(rows, account)

    def run_and_count(study, **options):
        counts.clear()
        run(study, **options)
        return sum(counts)

    monkeypatch.setattr(reading, "placed", counting)
    return run_and_count


def export(folder, toml="", **files):
    (folder / "export").mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / "export" / f"{name}.csv").write_text("\n".join([HEADER, *lines, ""]))
    return write_study(folder, STUDY.format("visits") + toml)


def for_outcomes(monkeypatch):
    build = step.build
    monkeypatch.setattr(step, "build", lambda unit, spec, *_, **__: build(unit, spec, True))


def drawn(draw):
    """A row whose code, date or patient may be faulty."""
    day = date(2010, 1, 13) + timedelta(draw.choice([0, 0, 1, 400, 900]))
    when = draw.choice(
        [day] * 8 + [f"{day} 00:00", f"{day} 08:30", f"{day}T09:00:00+02:00", "never", date(1900, 1, 1)]
    )
    patient = draw.randrange(1, 25)
    return Diagnosis(patient, draw.choice([None, 10 * patient, 10 * patient + 1]), when, draw.choice(CODES))


def edit(draw, people, sites):
    rows, other = draw.choice(list(sites.values())), draw.choice(list(sites.values()))
    place, patient = draw.randrange(len(rows)), draw.choice(list(people))
    match draw.choice(
        ["add", "change", "move", "repeat", "remove", "shuffle", "person", "leave", "file", "drop"]
    ):
        case "add":
            rows.append(drawn(draw))
        case "change":
            field = draw.choice(["patient", "visit", "day", "code"])
            rows[place] = replace(rows[place], **{field: getattr(drawn(draw), field)})
        case "move":
            other.append(rows.pop(place))
        case "repeat":
            other.append(rows[place])
        case "remove":
            del rows[place]
        case "shuffle":
            draw.shuffle(rows)
        case "person":
            people[patient] = (people[patient][0] + timedelta(draw.randrange(2)), draw.choice("FM"))
        case "leave":
            for own in sites.values():
                own[:] = [row for row in own if row.patient != patient] or own
        case "file":
            sites[max(sites) + 1] = [drawn(draw) for _ in range(12)]
        case "drop" if len(sites) > 1:
            del sites[draw.choice(list(sites))]


def save(folder, layout, people, sites):
    """Each site's tables are numbered shards of the export's."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "site").mkdir(parents=True)
    for number, own in sites.items():
        LAYOUTS[layout][1](folder / "site", people, own, "clean")
        for path in (folder / "site").iterdir():
            path.rename(folder / f"{path.stem}_{number}{path.suffix}")


def random_edits(tmp_path, monkeypatch, placed, layout, timed, nights):
    draw = random.Random(f"{layout} {timed}")
    people = {patient: (date(1950, 1, patient), draw.choice("FM")) for patient in range(1, 23)}
    sites = {number: [drawn(draw) for _ in range(40)] for number in range(2)}
    codes = "verbatim" if layout == "synpuf" else "icd10"
    toml = STUDY.format(LAYOUTS[layout][0]) + f'codes = "{codes}"\n'
    study = write_study(tmp_path / "nightly", toml)
    if timed:
        for_outcomes(monkeypatch)
    counts = []
    for _ in range(nights):
        save(study.with_name("export"), layout, people, sites)
        with monkeypatch.context() as patch:
            patch.setattr(piles, "BATCH_ROWS", draw.choice([40, 1000]))
            counts.append(placed(study))
        assert_fresh(study)
        for _ in range(draw.randint(1, 4)):
            edit(draw, people, sites)
    assert min(counts) < counts[0]


@pytest.mark.parametrize(("layout", "timed"), [("table", False), ("omop", True)])
def test_a_few_random_edits(tmp_path, monkeypatch, placed, layout, timed):
    random_edits(tmp_path, monkeypatch, placed, layout, timed, 3)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["three tables", "meds", "fhir", "mimic", "synthea", "synpuf"])
def test_random_edits_in_the_other_formats(tmp_path, monkeypatch, placed, layout):
    random_edits(tmp_path, monkeypatch, placed, layout, layout in ("meds", "fhir", "synthea"), 5)


def test_only_the_patients_who_changed_are_checked_and_ordered(tmp_path, placed):
    lines = [f"{patient},,2020-01-0{day},I10,," for patient in "abcd" for day in (1, 2)]
    study = export(tmp_path / "nightly", one=lines)
    assert placed(study) == 4
    assert placed(export(study.parent, two=["a,,2021-01-01,E11,,", "e,,2021-01-01,E11,,"])) == 2
    assert placed(export(study.parent, one=lines[:1:-1], three=lines[:2])) == 0
    assert placed(export(study.parent, one=lines[2:6])) == 0
    assert_fresh(study)
    assert placed(export(study.parent, 'codes = "icd9"')) == 4
    assert placed(study, force="d") == 4


@pytest.mark.parametrize(
    ("table", "first", "then"),
    [
        ("visit", ["a,,1/2/2020,I10,1950,", "b,,13/02/2020,I10,,"], ["a,,1/2/2020,I10,1950,", "b,,02/13/2020,I10,,"]),
        ("visit", ["a,,2020-01-01,V103,,", "b,,2020-01-01,I10,,"], ["a,,2020-01-01,V103,,", "b,,2020-01-01,4019,,"]),
        (
            "visit",
            ["a,,2020-01-01 00:00,I10,,"],
            ["a,,2020-01-01 00:00,I10,,", "b,,2020-01-01 08:00,I10,,", "c,,2020-01-01 09:00,I10,,"],
        ),
        (
            "rejected_row",
            ["a,,never,I10,,", "a,,2020-01-01,I10,,"],
            ["b,,2020-01-01,I10,,", "a,,never,I10,,", "a,,2020-01-01,I10,,"],
        ),
    ],
    ids=["order of dates", "version of ICD", "padded clocks", "place of a bad row"],
)  # fmt: skip
def test_another_patient_can_change_what_unchanged_rows_mean(tmp_path, monkeypatch, table, first, then):
    for_outcomes(monkeypatch)
    run(study := export(tmp_path / "nightly", one=first))
    before = stored(study)[table][0]
    run(export(study.parent, one=then))
    assert stored(study)[table][0] != before
    assert_fresh(study)


def test_labs_their_names_and_splits_follow_too(tmp_path, placed):
    (folder := tmp_path / "nightly" / "export").mkdir(parents=True)
    study = write_study(folder.parent, STUDY.format("visits") + 'events = ["labs"]\nsplit_column = "part"')
    nights = [
        [("a", "1.5", "Urea", "train"), ("b", None, "Urea", "test")],
        [("a", "1.5", "BUN", "test"), ("b", None, "BUN", "train"), ("c", None, "Urea", "dev")],
        [("b", None, "BUN", "train"), ("c", None, "Urea", "dev")],
    ]
    for night, expected in zip(nights, [2, 1, 0], strict=True):
        frame = pl.DataFrame(night, ["patient_id", "value", "label", "part"], orient="row")
        frame.with_columns(age_days=7, code=pl.lit("urea")).write_csv(folder / "labs.csv")
        assert placed(study) == expected
        assert_fresh(study)


def test_unchanged_visits_are_not_written_again(tmp_path):
    lines = [f"{patient},,2020-01-01,I10,," for patient in "abc"]
    run(study := export(tmp_path / "nightly", one=lines))
    query = "SELECT patient_id, rowid FROM visit_facts WHERE patient_id IN ('b', 'c') ORDER BY ALL"
    before = rows(study, query)
    run(export(study.parent, two=["d,,2020-01-01,E11,,"]))
    assert rows(study, query) == before
    assert_fresh(study)


@pytest.mark.parametrize("then", ["accepted", "mended"])
def test_a_load_that_fails_its_check_takes_no_visits_until_it_is_accepted(tmp_path, placed, then):
    lines, checks = [f"{patient},,2020-01-01,I10,," for patient in "abcdefghijklmnopqrstuvwxy"], "[checks]\n"
    run(study := export(tmp_path / "nightly", checks, one=lines[1:]))
    run(export(study.parent, checks, one=lines))
    before = stored(study)
    with pytest.raises(CheckError, match=r"5 patients, 80\.0% fewer"):
        run(export(study.parent, checks, one=[*lines[:4], "z,,2020-01-01,E11,,"]))
    assert stored(study) == before
    if then == "mended":
        export(study.parent, checks, one=lines)
    assert placed(study, accept_drop=then == "accepted") == 0
    assert_fresh(study)


def test_a_stop_before_any_commit_loses_nothing(tmp_path, monkeypatch):
    lines = [f"{patient},,2020-01-01,I10,," for patient in "abcd"]
    run(study := export(tmp_path / "nightly", one=lines[:3]))
    before, write, left = stored(study), Warehouse.write, []
    export(study.parent, one=lines[1:])

    def stopping(warehouse):
        if not left:
            raise KeyboardInterrupt
        left.pop()
        return write(warehouse)

    for commits in range(20):
        left[:] = range(commits)
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Warehouse, "write", stopping)
            run(study)
        if stored(study) != before:
            break
    assert commits > 4
    assert_fresh(study)
