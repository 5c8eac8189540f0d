"""What is concluded about a model of an outcome, from scores that are made up."""

import numpy as np
import pytest
from scipy import stats

from attendb.analytics.conclusions import significance
from attendb.analytics.conclusions.conclude import conclude
from attendb.analytics.conclusions.introduction import introduction
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.tables import Tables
from support.reports import LEAK, concluded, disclosure, levels, outcome_model, scored, three_models


def test_a_sound_model_is_fine_only_where_its_intervals_exclude_a_problem():
    found = concluded(**outcome_model())
    assert found.select("topic", "severity").rows() == [
        (topic, "fine") for topic in ("discrimination", "baseline", "calibration", "group")
    ]
    wide = {"observed_expected": (1.0, 0.7, 1.4)}
    found = concluded(**outcome_model(levels("sex", F={}, M=wide), **wide))
    assert found.filter(severity="question")["topic"].to_list() == ["calibration", "group"]


@pytest.mark.parametrize(
    ("scores", "topic", "severity", "said"),
    [
        (
            {"auroc": (0.55, 0.5, 0.6)},
            "discrimination",
            "problem",
            "not shown to predict better than a coin toss",
        ),
        ({"auroc": (0.2, 0.15, 0.25)}, "discrimination", "problem", "ranks the patients backwards"),
        ({"age_sex_auroc_gain": (0.02, -0.01, 0.05)}, "discrimination", "problem", "better than age and sex"),
        ({"code_counts_auroc_gain": (0.07, -0.01, 0.15)}, "baseline", "question", "not shown to differ"),
        ({"auroc": None}, "discrimination", "question", "Too few patients"),
        ({"code_counts_auroc_gain": (-0.14, -0.18, -0.1)}, "baseline", "problem", "−0.14 (−0.18 to −0.10)"),
        (
            {"code_counts_auroc_gain": (0.0, -0.01, 0.01)},
            "baseline",
            "question",
            "a tie with a logistic regression",
        ),
        ({"code_counts_auroc_gain": (-0.021, -0.041, -0.001)}, "baseline", "question", "may be chance"),
        ({"observed_expected": (1.5, 1.3, 1.72)}, "calibration", "problem", "too low: there were 1.50 times"),
        ({"observed_expected": (0.0, 0.0, 0.2)}, "calibration", "problem", "too high"),
        ({"observed_expected": (1.15, 1.1, 1.2)}, "calibration", "fine", "about right"),
        ({"observed_expected": (1.4, 0.95, 2.0)}, "calibration", "question", "cannot tell"),
        ({"observed_expected": (1.23, 1.15, 1.32)}, "calibration", "question", "off by enough to matter"),
        ({"calibration_slope": (0.4, 0.3, 0.5)}, "calibration", "problem", "too extreme"),
        (
            dict.fromkeys(["calibration_slope", "observed_expected", "brier"]),
            "calibration",
            "question",
            "not prob",
        ),
    ],
)
def test_each_fault_of_the_whole_is_said(scores, topic, severity, said):
    [row] = concluded(**outcome_model(**scores)).filter(topic=topic).to_dicts()
    assert row["severity"] == severity and said in row["sentence"]


def test_one_site_that_is_off_is_named_although_the_whole_is_calibrated():
    sites = levels("site", A={}, B={"observed_expected": (1.6, 1.4, 1.83)}, C={"auroc": (0.75, 0.72, 0.78)})
    first = concluded(**outcome_model(sites)).row(0, named=True)
    assert (first["topic"], first["severity"], first["subject"]) == ("group", "problem", "site")
    assert first["sentence"] == (
        "It works unevenly by site. Its probabilities are too low where site is B: "
        "there were 1.60 times (1.40 to 1.83) as many outcomes as it predicted. "
        "Its AUROC is 0.75 (0.72 to 0.78) where site is C, against 0.85 otherwise."
    )


def test_a_tiny_group_is_not_blamed_for_a_small_difference_between_the_others():
    own = {"A": (0.9, 0.87, 0.93), "B": (1.1, 1.07, 1.13), "C": (0.0, 0.0, 2.74)}
    sites = levels("site", **{name: {"observed_expected": figures} for name, figures in own.items()})
    assert concluded(**outcome_model(sites)).filter(severity="problem").is_empty()


def test_a_site_without_any_outcome_is_compared_although_it_has_no_auroc():
    sites = levels(
        "site", A={}, B=dict.fromkeys(["auroc", "calibration_slope"]) | {"observed_expected": (0.0, 0.0, 0.1)}
    )
    assert (
        "too high where site is B"
        in concluded(**outcome_model(sites)).filter(severity="problem")["sentence"].item()
    )


def test_a_sure_but_small_difference_is_no_problem_and_flags_are_a_question_with_both_figures():
    young = {
        "auroc": (0.83, 0.825, 0.835),
        "sensitivity": (0.3, 0.25, 0.35),
        "specificity": (0.95, 0.94, 0.96),
    }
    found = concluded(**outcome_model(levels("age", young=young, old={"auroc": (0.86, 0.855, 0.865)})))
    assert found.filter(topic="group").select("severity", "sentence").rows() == [
        (
            "question",
            "Where age is young, it flags 30% (25% to 35%) of those with the outcome and 5% (4% to 6%) of the rest. "
            "Where age is old, it flags 80% (76% to 84%) of those with the outcome and 30% (28% to 32%) of the rest.",
        ),
        ("fine", "It works about equally well by age."),
    ]


def test_the_flags_of_an_audits_groups_carry_their_intervals():
    columns = [
        "recall",
        "recall_low",
        "recall_high",
        "false_alarm_rate",
        "false_alarm_low",
        "false_alarm_high",
    ]
    rates = {"F": (0.9, 0.8, 0.95, 0.38, 0.18, 0.62), "M": (0.3, 0.2, 0.45, 0.05, 0.01, 0.2)}
    [audit] = disclosure().tables["audits"]["audit"]
    group = {"audit": audit, "attribute": "sex", "n_pathways": 100}
    rows = [group | {"subgroup": sex} | dict(zip(columns, own, strict=True)) for sex, own in rates.items()]
    assert concluded(subgroup_recall=rows).filter(topic="group", subject="sex")["sentence"].item() == (
        f"Where sex is M, it flags 30% (20% to 45%) of the cases of `{audit}` and 5% (1% to 20%) of the rest. "
        f"Where sex is F, it flags 90% (80% to 95%) of the cases of `{audit}` and 38% (18% to 62%) of the rest."
    )


def test_what_is_withheld_is_never_fine_or_absent():
    hidden = {
        "kind": "model",
        "name": "risk",
        "table_name": "group_scores",
        "split": "test",
        "attribute": "sex",
        "n": 1,
    }
    assert (
        concluded(**outcome_model(), withheld=[hidden]).filter(topic="group")["severity"].item() == "question"
    )
    said = concluded(**outcome_model(), withheld=[hidden | {"attribute": "site"}]).filter(severity="question")
    assert said["sentence"].item() == "The data cannot rule out that it works unevenly by site."
    analysis = three_models().tables["analyses"].filter(model="risk").with_columns(n_learned=0, n_reversed=0)
    hidden = {"kind": "effect", "name": "death", "table_name": "links", "n": 7}
    found = concluded(**outcome_model(), analyses=analysis, withheld=[hidden]).filter(topic="links")
    assert found["sentence"].item().startswith("These counts leave out 7 of the 99 pairs that were tested.")


def test_drift_names_the_period_and_the_code():
    found = concluded(**three_models().tables).filter(topic="drift")
    assert found.select("severity", "sentence").row() == (
        "problem",
        "It has changed over time. Its AUROC is 0.63 (0.59 to 0.67) in 2021, against 0.85 otherwise. "
        "“Type 2 diabetes mellitus” (`E11`) went from about 20% of the predictions to about 0% in 2021.",
    )


def test_an_exact_share_is_not_called_rough():
    found = conclude(Tables(three_models().tables)).filter(topic="drift")
    assert found["sentence"].item().endswith("went from 20% of the predictions to 0% in 2021.")


@pytest.mark.parametrize(("history", "falls"), [([0.9], 1), ([0.9, 0.85], 1), ([0.95, 0.89], 0), ([0.85], 0)])
def test_a_fall_since_the_last_published_run_is_a_problem(history, falls):
    published = [scored("auroc", value, version=n) for n, value in enumerate(history, 1)]
    assert (
        len(concluded(**outcome_model(), score_history=published).filter(topic="drift", severity="problem"))
        == falls
    )


def test_a_deciding_source_is_a_problem_for_a_model_that_uses_it_and_is_never_what_it_rests_on():
    found = concluded(**three_models().tables).filter(model="risk")
    first = found.row(0, named=True)
    assert (first["topic"], first["severity"], first["subject"]) == ("deciding source", "problem", "O99")
    assert (
        "89 times (60 to 130) the odds" in first["sentence"]
        and "its AUROC is about 0.71, a fall of 0.13" in first["sentence"]
    )
    assert not any("O99" in sentence for sentence in found["sentence"][1:])
    rests_on = found.filter(topic="links", severity="fine")["sentence"].item()
    assert "E11" in rests_on and "E10" not in rests_on


def test_a_variant_without_the_source_is_not_asked_whether_it_uses_it():
    found = concluded(**outcome_model(facts={"without": "A00, O99"}), outcome_sources=[LEAK])
    assert found["sentence"][0].endswith("The model does not rely on it.")


def test_no_model_is_told_to_learn_a_leak():
    tables = three_models().tables
    links = tables["links"].filter(source="O99", target="death").with_columns(finding=np.array(["missed"]))
    analyses = tables["analyses"].filter(model="risk").with_columns(n_learned=0, n_reversed=0, n_missed=1)
    below = outcome_model(code_counts_auroc_gain=(-0.14, -0.18, -0.1))
    found = concluded(**below, outcome_sources=[LEAK], links=links, analyses=analyses)
    assert found.filter(topic="baseline").select("severity", "advice").row() == (
        "question",
        "Settle first whether that code is a leak.",
    )
    assert found.filter(topic="deciding source")["severity"].item() == "question"
    assert found.filter(topic="links").is_empty()


@pytest.mark.parametrize(
    ("bound", "said"),
    [
        ({"low": 5.0, "high": None}, "over 10 times the odds"),
        ({"low": None, "high": 0.2}, "under a tenth of the odds"),
    ],
)
@pytest.mark.parametrize("can_be_asked", [True, False])
def test_a_source_that_has_only_a_bound_is_named_with_advice_that_the_model_allows(bound, said, can_be_asked):
    tables = outcome_model(facts={"can_be_asked": can_be_asked})
    first = concluded(**tables, outcome_sources=[LEAK | bound | {"odds_ratio": None}]).row(0, named=True)
    assert first["severity"] == "question" and said in first["sentence"]
    assert ("effect graph" in first["sentence"]) == can_be_asked


@pytest.mark.parametrize(
    ("gap", "first", "second"),
    [
        ((0.05, 0.02, 0.08), "does better than", "does worse than"),
        ((0.01, -0.02, 0.04), "is in a tie", "is in a tie"),
    ],
)
def test_a_comparison_is_told_to_both_models(gap, first, second):
    row = {"comparison": "c", "first": "risk", "second": "vendor", "metric": "auroc", "first_value": 0.85}
    row |= dict(zip(("difference", "low", "high"), gap, strict=True), second_value=0.85 - gap[0])
    tables = outcome_model()
    tables["models"].append({"model": "vendor"})
    found = concluded(**tables, model_comparisons=[row]).filter(evidence_name="c")
    ours, theirs = found["sentence"]
    assert ours.startswith(f"It {first}") and theirs.startswith(f"It {second}")
    assert f"−{gap[0]} (−{gap[2]} to " in theirs


@pytest.mark.parametrize("sign", [1, -1])
def test_a_win_that_may_rest_on_a_leak_is_a_question_for_both_models(sign):
    row = {"comparison": "c", "metric": "auroc", "difference": 0.15 * sign}
    row |= {"low": 0.15 * sign - 0.02, "high": 0.15 * sign + 0.02}
    for side, (name, value) in zip(
        ("first", "second"), [("risk", 0.85), ("clean", 0.7)][::sign], strict=True
    ):
        row |= {side: name, f"{side}_value": value}
    tables = outcome_model()
    tables["models"].append({"model": "clean", "outcome": "death", "without": "O99"})
    found = concluded(**tables, outcome_sources=[LEAK], model_comparisons=[row]).filter(evidence_name="c")
    assert found.select("model", "severity", "advice").rows() == [
        (name, "question", "Settle first whether that code is a leak.") for name in ("clean", "risk")
    ]
    assert found["sentence"].str.contains("`risk` may owe that to a code that nearly decides").all()


def test_a_stored_caution_gives_a_conclusion_without_its_counts():
    caution = {
        "kind": "model",
        "name": "risk",
        "topic": "unread_events",
        "message": "3 events, such as RARE.",
    }
    first = concluded(**outcome_model(), cautions=[caution]).row(0, named=True)
    assert (first["topic"], first["severity"]) == ("data", "problem") and "RARE" not in first["sentence"]


def test_the_introduction_has_the_patients_the_dates_the_best_alternative_and_whose_threshold_it_is():
    tables = disclosure(**outcome_model(levels("period", _2019={}, _2021={}, unknown={}))).tables
    assert introduction(Model(Tables(tables), "risk")) == {
        "Predicts": "The outcome `death`.",
        "Scored on": "1,800 patients of `stays`, kept out of its training. 400 of them had the outcome. "
        "The predictions date from 2019 to 2021.",
        "Score": "Its AUROC is 0.85 (0.83 to 0.87). "
        "The best simple alternative, a logistic regression on counts of codes, has 0.80.",
        "Alerts": "From a risk of 20% it flags 80% (76% to 84%) of the outcomes and 30% (28% to 32%) of the rest. "
        "43% (40% to 46%) of its alerts are right. attendb chose this threshold, since the study sets none.",
    }


def test_the_tests_agree_with_scipy():
    rng = np.random.default_rng(0)
    for _ in range(50):
        p = rng.random(20) ** 4
        expected = set(np.flatnonzero(stats.false_discovery_control(p) <= 0.05))
        assert significance.discoveries(dict(enumerate(p))) == expected
    two = [
        scored("calibration_slope", (x, x - 1.96 * error, x + 1.96 * error))
        for x, error in ((1, 0.3), (2, 0.4))
    ]
    assert significance.heterogeneity(two) == pytest.approx(2 * stats.norm.sf(1 / 0.5))
