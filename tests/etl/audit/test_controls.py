"""Controls, `select`, groups and comparisons, on patients whose risk is planted."""

import re
from collections import Counter
from statistics import median

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import attendb
from attendb.etl.audit import controls
from attendb.etl.pipeline.project import Project
from support.planted import STUDY, Planted, patients
from support.releases import RELEASE, held_back, released
from support.reports import words
from support.studies import frame, rows, run, write_study
from support.visit_study import assert_same, copy_study, edit, snapshot

PATIENTS = patients(500)
RIGHT = {"mine": Planted(-1.1, 0.125, 1.0)}
GROUPED = STUDY.replace('"verbatim"', '"verbatim"\ngroups = ["site"]')
HISTORIES = {
    patient: [set(codes) for _, codes in sorted(own.group_by("age_days").agg("code").rows())]
    for (patient,), own in PATIENTS.group_by("patient_id")
}


def audited(folder, model, toml=STUDY):
    study = write_study(folder, toml, visits_csv=PATIENTS)
    run(study, objects={"mine": model})
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return audited(tmp_path_factory.mktemp("right"), RIGHT["mine"], GROUPED + RELEASE)


def scores(study):
    return frame(study, "FROM target_scores").row(0, named=True)


def logit(patient, cut):
    earlier = HISTORIES[patient][:cut]
    return -1.1 + 0.125 * sum(map(len, earlier)) + any("A" in visit for visit in earlier)


def test_controls_are_at_risk_after_as_many_visits_and_have_no_target_next(study):
    drawn = rows(study, "SELECT pathway_id, cut, is_case FROM contrast_facts")
    first = {
        patient: next((i for i, visit in enumerate(h) if "T" in visit), len(h))
        for patient, h in HISTORIES.items()
    }
    cases = Counter(cut for patient, cut, is_case in drawn if is_case)
    assert cases == Counter(cut for patient, cut in first.items() if 2 <= cut < len(HISTORIES[patient]))
    others = [(patient, cut) for patient, cut, is_case in drawn if not is_case]
    assert all(cut < first[patient] for patient, cut in others)
    assert any(first[patient] < len(HISTORIES[patient]) for patient, _ in others)  # later cases count
    assert Counter(cut for _, cut in others) == +Counter(
        {cut: min(4 * n, sum(cut < at for at in first.values())) for cut, n in cases.items()}
    )


def test_the_scores_are_those_of_plain_python(study):
    drawn = rows(study, "SELECT pathway_id, cut, is_case FROM contrast_facts")
    found, truth, logits = (
        scores(study),
        [row[2] for row in drawn],
        [round(logit(*row[:2]), 6) for row in drawn],
    )
    assert found["auroc"] == pytest.approx(roc_auc_score(truth, logits))
    for name, kind in (("recall", True), ("false_alarm_rate", False)):
        alarms = [x >= 0 for x, is_case in zip(logits, truth, strict=True) if is_case == kind]
        assert found[name] == pytest.approx(sum(alarms) / len(alarms))
    assert found["discriminates"] and found["beats_baseline"]
    assert found["recall_low"] < found["recall"] < found["recall_high"]
    site = dict(PATIENTS.select("patient_id", "site").rows())
    north = [
        logit(patient, cut) >= 0
        for patient, cut, is_case in drawn
        if not is_case and site[patient] == "north"
    ]
    query = "SELECT n_controls, false_alarm_rate FROM subgroup_recall WHERE attribute = 'site' AND subgroup = 'north'"
    assert rows(study, query) == [(len(north), pytest.approx(sum(north) / len(north)))]


def test_a_release_gives_them_with_noise_and_wider_intervals(study):
    exact, shown = scores(study), released(study, "target_scores").row(0, named=True)
    for name in ("recall", "false_alarm_rate", "auroc"):
        low, high = (f"{name.removesuffix('_rate')}_{end}" for end in ("low", "high"))
        assert shown[name] != exact[name] == pytest.approx(shown[name], abs=0.08)
        assert shown[high] - shown[low] >= exact[high] - exact[low]
    assert set(released(study, "subgroup_recall")["attribute"]) == {"age", "sex", "site"}


def test_one_more_control_is_held_back_and_only_new_histories_are_run(study, tmp_path):
    study = copy_study(study, tmp_path / "copy")
    newcomer = [("new", 15_000 + 100 * visit, "B", "F", "north") for visit in range(9)]
    pl.concat([PATIENTS, pl.DataFrame(newcomer, PATIENTS.schema, orient="row")]).write_csv(
        study.with_name("visits.csv")
    )
    run(study, objects=RIGHT)
    assert 0 < int(rows(study, "SELECT details ->> 'n_run' FROM results WHERE stage = 'recall'")[0][0]) < 9
    assert held_back(study)["own"] == "earlier figures"
    fresh = write_study(tmp_path / "fresh", GROUPED, visits_csv=study.with_name("visits.csv").read_text())
    run(fresh, objects=RIGHT)
    assert_same(
        snapshot(study, ["target_scores", "subgroup_recall"]),
        snapshot(fresh, ["target_scores", "subgroup_recall"]),
    )


def test_no_case_is_predicted_twice(study):
    """Those that the model's scores or the attention pass have asked about are not run for the controls."""
    [(n_run,)] = rows(study, "SELECT (details ->> 'n_run')::INT FROM results WHERE stage = 'recall'")
    query = """
        SELECT count(DISTINCT input) FROM case_facts JOIN results USING (result_id) WHERE stage = 'controls'
        AND input NOT IN (SELECT input FROM case_facts JOIN results USING (result_id) WHERE stage = 'predict')
        AND input NOT IN (SELECT content || '@' || pathway_id FROM contrast_facts WHERE is_case)"""
    assert rows(study, query) == [(n_run,)] and n_run < scores(study)["n_controls"]
    assert rows(study, "SELECT count(*) = count(DISTINCT (model, input)) FROM logit_facts") == [(True,)]


def test_analysts_find_age_sex_group_and_the_predicted_visit(study):
    query = """
        SELECT s.pathway_id, s.age_days, s.sex, g.subgroup, v.code FROM sequences AS s
        JOIN patient_groups AS g ON (g.dataset, g.patient_id) = (s.dataset, s.pathway_id)
        JOIN visits AS v
            ON (v.dataset, v.patient_id, v.visit_index, v.code) = (s.dataset, s.pathway_id, s.visit_index, 'T')"""
    found = rows(study, query)
    assert len(found) == scores(study)["n_cases"]
    assert set(found) <= set(PATIENTS.select("patient_id", "age_days", "sex", "site", "code").rows())


def test_a_constant_model_is_never_called_right(tmp_path):
    study = audited(tmp_path, Planted(3.0))
    found = scores(study)
    assert (found["recall"], found["false_alarm_rate"], found["auroc"], found["discriminates"]) == (
        1,
        1,
        0.5,
        False,
    )
    assert rows(study, "FROM token_importance WHERE important") == []
    assert rows(study, "FROM faithfulness WHERE finding = 'more than random'") == []
    page = words(attendb.report(study, tmp_path / "report.html").read_text())
    for text in (" ".join(Project.open(study).findings("own").split()), page):
        assert "not shown to predict better than a coin toss" in text
        assert re.search(r"(100|9\d)% \(.*?\) of the cases and (100|9\d)% \(.*?\) of the rest", text)
        assert not [claim for claim in ("correctly", "was right", "most sensitive to “") if claim in text]


def test_a_model_that_reads_only_the_length_does_not_beat_the_baseline(tmp_path, monkeypatch):
    monkeypatch.setattr(controls, "MOST_CASES", 150)
    study = audited(tmp_path, Planted(-1.1, 0.125))
    found = scores(study)
    assert found["discriminates"] and not found["beats_baseline"]
    assert (
        rows(study, "SELECT count(*) FROM contrast_facts WHERE is_case") == [(150,)]
        and found["n_cases"] > 150
    )
    said = " ".join(Project.open(study).findings("own").split())
    assert "not shown to predict better than age, sex and the history’s length alone" in said


def test_top_k_that_covers_all_or_nothing(tmp_path):
    study = audited(tmp_path, Planted(-3.0, 0.01))
    assert (
        "top_k = 7 would leave one"
        in dict(rows(study, "SELECT topic, message FROM cautions"))["empty_cohort"]
    )
    edit(study, "top_k = 1", "top_k = 7")
    run(study, objects={"mine": Planted(-3.0, 0.01)})
    assert ("top_k_covers_all",) in rows(study, "SELECT topic FROM cautions")


@pytest.mark.parametrize(("select", "wanted"), [("all", "true"), ("errors", "NOT correct")])
def test_wrong_predictions_can_be_audited(study, tmp_path, select, wanted):
    before, study = scores(study), copy_study(study, tmp_path / "copy")
    edit(study, "top_k = 1", f'top_k = 1\nselect = "{select}"')
    run(study, only="own", objects=RIGHT)
    expected = rows(study, f"SELECT sequence_id FROM sequences WHERE {wanted} ORDER BY 1")
    assert rows(study, "SELECT DISTINCT sequence_id FROM attention_triplets ORDER BY 1") == expected
    assert rows(study, "SELECT n_pathways, selection FROM audits") == [(len(expected), select)]
    last = "SELECT sum(n_pathways) FROM subgroup_attrition WHERE attribute = 'sex' "
    last += "GROUP BY step ORDER BY step DESC LIMIT 1"
    assert rows(study, last) == [(len(expected),)]
    assert scores(study) == pytest.approx(before)


@pytest.mark.slow
def test_two_models_are_compared_on_the_patients_that_both_have(tmp_path):
    second = STUDY.partition('"verbatim"')[2].replace("mine", "other").replace("own", "second")
    toml = STUDY + second + '[comparisons.both]\naudits = ["own", "second"]\n' + RELEASE
    study = write_study(tmp_path, toml, visits_csv=PATIENTS)
    objects = RIGHT | {"other": Planted(-1.1, 0.125, seed=0)}
    run(study, objects=objects)
    own, other = (
        {x for (x,) in rows(study, f"SELECT pathway_id FROM sequences WHERE audit = '{name}' AND correct")}
        for name in ("own", "second")
    )
    assert len(own) > len(other) + 20
    query = "SELECT n_pathways_a, n_pathways_b, n_pathways_both, on_both, n_only_a, mean_difference < 1e-6"
    query += " FROM comparison_summary"
    assert rows(study, query) == [
        (len(own), len(other), len(own & other), True, 0, True)
    ]  # their attention is the same
    weights = rows(
        study,
        "SELECT pathway_id, weight FROM attention_triplets WHERE (audit, source, target) = ('own', 'B', 'C')",
    )
    [(found,)] = rows(study, "SELECT weight_a FROM comparison_edges WHERE (source, target) = ('B', 'C')")
    assert found == pytest.approx(median(weight for pathway, weight in weights if pathway in other))
    assert found != pytest.approx(median(weight for _, weight in weights))
    assert released(study, "comparison_summary")["n_pathways_both"].to_list() == [len(other) // 5 * 5]
    run(study, objects=objects | {"other": Planted(-9.0)})
    [(message,)] = rows(study, "SELECT message FROM cautions WHERE kind = 'comparison'")
    assert message.startswith("The audit `second` has 0 pathways in its cohort")
