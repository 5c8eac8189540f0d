"""An outcome's table of labels, and the history that each label asks about."""

import random
import textwrap
from datetime import datetime, timedelta

import polars as pl
import pytest

from attendb.errors import InputError, StudyError
from attendb.etl.outcomes.reading import read_labels
from attendb.etl.outcomes.settings import OutcomeTable
from attendb.etl.pipeline.project import Project
from attendb.etl.pipeline.study import load_study
from attendb.etl.predictions import baselines
from attendb.etl.tables.bad_rows import BadRows
from attendb.etl.tasks.splits.shares import FROM_ELSEWHERE
from attendb.models.bins import Bins
from attendb.models.history import History
from support.histories import write
from support.studies import rows, run, write_study

STUDY = """
[datasets.stays]
format = "visits"
path = "events.csv"
events = ["diagnoses", "labs"]

[outcomes.death]
dataset = "stays"
path = "labels.csv"

[models.risk]
kind = "python"
dataset = "stays"
outcome = "death"
"""
BIRTH = datetime(1950, 1, 1)


def cut_histories(study):
    run(study, only="death")
    task = Project.open(study).task("stays", "risk")
    labels = task.label_rows(FROM_ELSEWHERE)
    with task.cases(labels) as cases:
        found = list(cases)
        assert [case.sequence_id for case in cases.read(3, 9)] == labels["sequence_id"][3:9].to_list()
    assert labels["length"].to_list() == [sum(map(len, case.input.visits)) for case in found]
    assert labels["label"].to_list() == [case.targets == ["death"] for case in found]
    return task, found


def age(time):
    return pytest.approx((time - BIRTH) / timedelta(1), abs=2e-11)


@pytest.mark.parametrize("format", ["visits", "meds"])
def test_a_history_is_what_was_known_at_its_time_and_nothing_later(tmp_path, monkeypatch, format):
    monkeypatch.setattr("attendb.etl.tasks.cases.BATCH_ROWS", 40)
    rng = random.Random(0)

    def moment():
        clock = rng.choice([0, 0, 9 * 3600, 9 * 3600 + 60, 9 * 3600 + 1e-6, 9 * 3600 - 1e-6, 86_399])
        return datetime(2020, 1, rng.randint(1, 4)) + timedelta(seconds=clock)

    def written(time):  # midnight of the 2nd and 4th keeps its clock
        return str(time.date() if time.time() == BIRTH.time() and time.day % 2 else time)

    def has_clock(time):
        return ":" in written(time)

    def drawn(count):
        return sorted({(f"p{rng.randrange(12)}", moment()) for _ in range(count)})

    def known(time, now):
        waits = has_clock(now) and not has_clock(time) and format != "meds"
        return time + timedelta(waits) <= now

    events = [(*at, rng.choice(["I10", "E11", "LAB//K"])) for at in drawn(150)]
    table = pl.DataFrame(events, ["patient_id", "time", "code"], orient="row")
    is_lab = pl.col("code") == "LAB//K"
    table = table.with_columns(value=pl.when(is_lab).then(pl.col("time").dt.day()), dob=BIRTH)
    table = table.with_columns(kind=pl.when(is_lab).then(pl.lit("lab")).otherwise(pl.lit("dx")))
    if format == "meds":
        births = table.select(pl.col("patient_id").unique(), time=BIRTH, code=pl.lit("MEDS_BIRTH"))
        table = pl.concat([table, births], how="diagonal")
    else:
        table = table.with_columns(time=pl.Series([written(time) for _, time, _ in events]))
    asked = drawn(80)
    listed = [*asked, ("stranger", BIRTH), ("p1", BIRTH - timedelta(1))] * 2
    labels = pl.DataFrame(
        [(patient, written(now), now.day > 2) for patient, now in listed],
        ["subject_id", "prediction_time", "boolean_value"],
        orient="row",
    )
    toml = STUDY.replace('"visits"', '"meds"\ncode_prefixes = ["I", "E"]') if format == "meds" else STUDY
    study = write_study(tmp_path, toml, events_csv=table, labels_csv=labels)
    task, found = cut_histories(study)
    pasts = [
        (patient, now, [(time, code) for own, time, code in events if own == patient and known(time, now)])
        for patient, now in asked
    ]
    for case, (patient, now, past) in zip(found, pasts, strict=True):
        history = case.input
        assert (case.pathway_id, history.patient_id, history.now) == (patient, patient, age(now))
        flat = [
            event
            for visit in zip(history.times, history.visits, history.kinds, history.values, strict=True)
            for event in zip(*visit, strict=True)
        ]
        assert flat == [
            (age(time), code, *(("labs", time.day) if code == "LAB//K" else ("diagnoses", None)))
            for time, code in past
        ]
        assert history.ages == sorted({(time - BIRTH).days for time, _ in past})
    bins, tokens = Bins({"LAB//K": [2]}, {"LAB//K": ["low", "high"]}), ["I10", "high", "LAB//K", "low"]
    monkeypatch.setattr(baselines, "CHUNK_LABELS", 30)
    counted = baselines.token_counts(task, task.label_rows(FROM_ELSEWHERE), bins, tokens)
    assert [row for chunk in counted for row in chunk.toarray().tolist()] == [
        [sum(visit.count(token) for visit in bins.binned(case.input).visits) for token in tokens]
        for case in found
    ]
    counts = dict(rows(study, "SELECT item, n FROM load_counts WHERE dataset = 'death'"))
    left_out = {"without a patient": 2, "before birth": 2, "repeated": len(asked)}
    assert counts["labels without a history"] == sum(not past for *_, past in pasts) > 0
    assert {item: counts[f"labels {item}"] for item in left_out} == left_out
    assert counts["labels read"] == counts["labels kept"] + sum(left_out.values()) == len(labels)
    assert rows(
        study, "SELECT topic FROM cautions WHERE kind = 'outcome' AND topic NOT LIKE 'events%' ORDER BY 1"
    ) == [
        ("labels_left_out",),
        ("untidy_source",),
    ]
    if format == "meds":
        with task.histories(case.pathway_id for case in found) as wholes:
            for whole, case in zip(wholes, found, strict=True):
                assert whole.input.until(case.input.now) == case.input


def test_without_ages_a_diagnosis_is_unknown_until_discharge_and_torn_labels_are_set_aside(tmp_path):
    events = """\
        patient_id,visit_id,date,discharge_date,code
        1,a,2020-01-01 06:00,2020-01-02 12:00,I10
        1,b,2020-02-01 06:00,2020-02-03 12:00,E11
        """
    labels = """\
        Patient ID,Date,Death
        1,2020-02-01 06:00,no
        1,2020-02-03 12:00,yes
        1,2020-03-01,yes
        1,2020-03-01,no
        """
    study, toml = (
        write_study(tmp_path, STUDY, events_csv=events, labels_csv=labels),
        STUDY.replace(', "labs"', ""),
    )
    with pytest.raises(InputError, match=r"holds no labs\. Give their rows a `kind`"):
        run(study, only="death")
    study.write_text(toml)
    with pytest.raises(
        InputError, match=r"labels.csv, row 4: another row gives this patient and time the other"
    ):
        run(study, only="death")
    study.write_text(toml.replace('"labels.csv"', '"labels.csv"\nbad_rows = "reject"'))
    assert [case.input for case in cut_histories(study)[1]] == [
        History([["I10"]], [None], now=30.25, times=[[0.5]]),
        History([["I10"], ["E11"]], [None, None], now=32.5, times=[[0.5], [32.5]]),
    ]
    assert rows(study, 'SELECT file, "row" FROM rejected_rows') == [("labels.csv", 4), ("labels.csv", 5)]
    (tmp_path / "ehr.db").touch()
    query = """url = "sqlite:///ehr.db"\nquery = "SELECT '001' AS mrn, '2020-03-01' AS date, 1 AS death\""""
    study.write_text(toml.replace('path = "labels.csv"', query))
    with pytest.raises(InputError, match="labels without a patient: 1"):
        run(study, only="death")


def test_a_label_keeps_its_groups_and_event_and_none_follows_a_death(tmp_path):
    events = """\
        patient_id,visit_id,date,code,death_date
        1,a,2020-01-01,I10,2020-03-01 20:00
        1,b,2020-02-01,E11,2020-03-01 20:00
        2,c,2020-01-01,I10,2020-03-01
        """
    labels = """\
        patient_id,date,label,event_time,Ward
        1,2020-01-02 08:00,0,2020-03-01 20:00,ICU
        1,2020-03-01 08:00,1,2020-03-01 20:00,ICU
        1,2020-03-01 08:00,1,2020-03-01 20:00,East
        1,2020-03-01 20:01,1,,ICU
        2,2020-03-01 23:00,1,2020-03-01,
        2,2020-03-02 00:00,0,,ICU
        """
    toml = STUDY.replace(', "labs"', "").replace('"labels.csv"', '"labels.csv"\ngroups = ["ward"]')
    study = write_study(tmp_path, toml, events_csv=events, labels_csv=labels)
    histories = [case.input for case in cut_histories(study)[1]]
    assert [history.visit_ids for history in histories] == [["a"], ["a", "b"], ["c"]]
    assert histories[1].without("I10").visit_ids == ["b"] and histories[1].before(1).visit_ids == ["a"]
    query = "SELECT prediction_time, lead_days, subgroup FROM label_facts NATURAL JOIN label_group_facts ORDER BY 1"
    assert rows(study, query) == [
        (datetime(2020, 1, 2, 8), None, "ICU"),
        (datetime(2020, 3, 1, 8), pytest.approx(0.5), "several"),
        (datetime(2020, 3, 1, 23), 0, "unknown"),
    ]
    assert rows(study, "SELECT n FROM load_counts WHERE item = 'labels after death'") == [(2,)]
    assert ("labels_after_death",) in rows(study, "SELECT topic FROM cautions")
    write(tmp_path / "labels.csv", "patient_id,date,label,ward\n1,2020-03-02,1,ICU\n2,2020-02-01,0,ICU")
    assert len(cut_histories(study)[1]) == 1  # although no true label is left
    write(
        tmp_path / "labels.csv",
        "patient_id,date,label,ward\n1,2020-02-01 00:00,1,ICU\n2,2020-02-01 00:00,0,ICU",
    )
    for more, seen, words in [
        ("", 2, "see the whole day"),
        ("2,d,2020-01-05 08:00,J44,", 1, "taken as written"),
    ]:
        write(tmp_path / "events.csv", textwrap.dedent(events) + more)
        assert len(cut_histories(study)[1][0].input.visits) == seen
        [(message,)] = rows(study, "SELECT message FROM cautions WHERE kind = 'outcome'")
        assert message.startswith("1 labels could mean a day or its midnight") and words in message


PATIENTS = pl.DataFrame(
    [
        ("1", 18_000, None, True, True),
        ("zoned", 18_000, 3600, True, True),
        ("ageless", 18_000, None, False, True),
        ("undated", None, None, True, True),
    ],
    ["patient_id", "origin", "zone", "has_ages", "has_clock"],
    orient="row",
)


def read(tmp_path, text, **keys):
    path = write(tmp_path / "labels.csv", text)
    spec = OutcomeTable(dataset="d", path=path, **keys)
    return read_labels("death", spec, [path], PATIENTS, BadRows("stop"))[0]


@pytest.mark.parametrize(
    "text",
    [
        "subject_id,prediction_time,boolean_value\n1,2020-01-25T12:00:00.000,true",
        "MRN;Index date;Death\n1.0;25.01.2020 12:00;WAHR",
        "patient_id\tage_days\toutcome\n1\t286,5\tYes",
        "patient_id,time,label\n1,43855.5,1.0",
        "patient_id,time,label\nzoned,2020-01-25T11:00Z,1",
    ],
)
def test_labels_as_people_write_them(tmp_path, text):
    assert read(tmp_path, text).select("now", "label").rows() == [(286.5, True)]


@pytest.mark.parametrize(
    ("column", "row", "words"),
    [
        ("date", "1,2020-01-25,maybe", "`label` is not true or false"),
        ("date", "1,2020-01-25,NA", "`label` is empty"),
        ("date", "1,,1", "`prediction_time` is empty"),
        ("date", "1,2020-02-30,1", "`prediction_time` is not a day"),
        ("date", "1,01/02/2020,1", "the date could have the day or the month first"),
        ("date", "1.23457E+17,2020-01-25,1", "the id was saved as a rounded number"),
        ("date", "1,2020-01-25 12:00+01:00,1", "the time has an offset"),
        ("date", "zoned,2020-01-25 12:00,1", "the times of the dataset have an offset"),
        ("date", "undated,2020-01-25,1", "the dataset has ages but no dates"),
        ("event_time,date", "1,2020-01-24,2020-01-25,1", "`event_time` lies before the prediction"),
        ("age_days", "ageless,5,1", "the dataset has no ages"),
        ("age_days", "1,-5,1", "`age_days` is under 0"),
    ],
)
def test_a_bad_label_names_its_row(tmp_path, column, row, words):
    with pytest.raises(InputError, match=f"labels.csv, row 2: {words}"):
        read(tmp_path, f"patient_id,{column},label\n{row}")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('outcome = "death"', 'outcome = "deaths"', "Did you mean `death`"),
        ('outcome = "death"', "threshold = 0.2", "add `outcome`"),
        ("outcomes.death", "outcomes.stays", "a dataset has that name too"),
        ('outcome = "death"', 'outcome = "death"\nthreshold = 20.0', "threshold"),
    ],
)
def test_a_mistake_in_the_study_is_named(tmp_path, old, new, words):
    with pytest.raises(StudyError, match=words):
        load_study(write(tmp_path / "study.toml", STUDY.replace(old, new)))
