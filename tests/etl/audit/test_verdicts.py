"""Verdicts, baselines and lenses from an imported audit to the views."""

import shutil
import statistics

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import attendb
from reference import verdict as reference
from support.studies import IMPORTED, frame, rows, run, write_study
from support.verdicts import links, planted, table

FILES = planted(links(0))
TRIPLETS = FILES["triplets_csv"].rows()
STUDY = f"""{IMPORTED}
min_pathways = 3
aggregates = ["mean", 0.9]
resamples = 50
panel = []
experts = {{ right = "right.csv", wrong = "wrong.csv" }}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    experts = {"right_csv": table(links(0)), "wrong_csv": table(links(1))}
    study = write_study(tmp_path_factory.mktemp("verdicts"), STUDY, **FILES, **experts)
    run(study)
    return study


@pytest.fixture
def copied(study, tmp_path):
    return shutil.copytree(study.parent, tmp_path / "copy") / "study.toml"


def by_pair(study, column, view):
    return {(a, b): value for a, b, value in rows(study, f"SELECT source, target, {column} FROM {view}")}


def test_only_the_expert_whose_links_were_planted_is_matched(study):
    query = "SELECT expert, verdict, beats_cooccurrence, p_value < 0.05, reason FROM verdicts ORDER BY expert"
    assert rows(study, query) == [
        ("right", "above chance", True, True, None),
        ("wrong", "not above chance", False, False, None),
    ]
    assert rows(
        study, "SELECT scoring, verdict FROM scoring_verdicts WHERE expert = 'right' AND rank > 0 ORDER BY 1"
    ) == [(lens, "above chance") for lens in ("attention", "mean", "quantile 0.9")]
    assert rows(
        study,
        "SELECT scoring, verdict FROM scoring_verdicts WHERE role = 'baseline' AND expert = 'right' ORDER BY 1",
    ) == [(baseline, "not above chance") for baseline in ("count", "pmi", "uniform")]


def test_lifts_aggregates_and_baselines_match_plain_python(study):
    edges = by_pair(study, "weight", "subgraph_edges")
    counted = reference.cooccurrence(TRIPLETS)
    expected = {
        ("weight", "scoring_edges WHERE scoring = 'count'"): {pair: own[0] for pair, own in counted.items()},
        ("weight", "scoring_edges WHERE scoring = 'pmi'"): {pair: own[1] for pair, own in counted.items()},
        ("weight", "scoring_edges WHERE scoring = 'uniform'"): reference.by_pair(
            TRIPLETS, lambda _, weights: len(weights) ** -0.5
        ),
    }
    summaries = {
        "attention": statistics.median,
        "mean": np.mean,
        "quantile 0.9": lambda own: np.quantile(own, 0.9),
    }
    for lens, summary in summaries.items():
        view = f"scoring_edges WHERE scoring = '{lens}'"
        expected["weight", view] = reference.by_pair(TRIPLETS, lambda weight, _: weight, summary)
        expected["lift", view] = reference.lifts(TRIPLETS, summary)
    for (column, view), values in expected.items():
        assert by_pair(study, column, view) == pytest.approx({pair: values[pair] for pair in edges}, abs=6e-6)


@pytest.mark.parametrize("expert", ["right", "wrong"])
def test_the_figures_of_a_verdict_agree_with_the_other_views(study, expert):
    own = f"WHERE expert = '{expert}'"
    verdict = frame(study, f"FROM verdicts {own}").row(0, named=True)
    edges = frame(study, f"FROM judged_edges {own} ORDER BY source, target")
    confirmed = edges["answer"] == "confirmed"
    assert verdict["auroc"] == pytest.approx(roc_auc_score(confirmed, edges["weight"]))
    assert verdict["average_precision"] == pytest.approx(average_precision_score(confirmed, edges["weight"]))
    counted = reference.cooccurrence(TRIPLETS)
    scores = np.array([counted[pair] for pair in edges.select("source", "target").rows()]).T
    rival = max(roc_auc_score(confirmed, score) for score in scores)
    assert verdict["auroc_gain"] == pytest.approx(verdict["auroc"] - rival)
    for name in ("e", "auroc", "average_precision", "auroc_gain"):
        assert verdict[f"{name}_low"] <= verdict[name] <= verdict[f"{name}_high"]
    peak = f"SELECT threshold, e FROM evaluation {own} AND n_edges >= 10 ORDER BY e DESC, threshold LIMIT 1"
    assert rows(study, peak)[0] == pytest.approx((verdict["best_threshold"], verdict["e"]))
    bands = frame(study, f"FROM evaluation {own} ORDER BY threshold")
    assert (bands["chance_high"].is_null() == (bands["n_edges"] < 10)).all()
    assert (bands["e"][0] > bands["chance_high"][0]) == (expert == "right")


def test_a_baseline_keeps_as_many_edges_as_attention(study):
    weights = by_pair(study, "weight", "scoring_edges WHERE scoring = 'pmi'")
    query = """
        SELECT a.n_edges, b.n_asked, b.e FROM evaluation AS a JOIN scoring_evaluation AS b USING (expert, threshold)
        WHERE expert = 'right' AND scoring = 'pmi' AND a.n_edges > 0"""
    found = rows(study, query)
    assert len(found) > 20
    for wanted, n_edges, e in found:
        kept = [pair for pair in weights if weights[pair] >= sorted(weights.values())[-wanted]]
        answers = [tuple(sorted(pair)) in links(0) for pair in kept]
        assert (n_edges, e) == pytest.approx(
            (len(kept), reference.e([weights[pair] for pair in kept], answers))
        )


def test_the_ratio_of_each_scoring_matches_plain_least_squares(study):
    views = {"attention": "verdicts WHERE TRUE", "mean": "scoring_verdicts WHERE scoring = 'mean'"}
    for lens, view in views.items():
        lifts = by_pair(study, "lift", f"scoring_edges WHERE scoring = '{lens}'")
        confirmed = [tuple(sorted(pair)) in links(0) for pair in lifts]
        expected = reference.ratio(np.array(list(lifts)), list(lifts.values()), confirmed)[:3]
        [found] = rows(study, f"SELECT ratio, ratio_low, ratio_high FROM {view} AND expert = 'right'")
        assert found == pytest.approx(expected)
        assert 2.5 < found[0] < 3.2


def test_a_changed_expert_repeats_no_scan_and_moves_no_other_verdict(copied):
    before = frame(copied, "FROM verdicts WHERE expert = 'wrong'")
    table(links(2)).write_csv(copied.with_name("right.csv"))
    assert [stage for _, stage in run(copied)] == ["experts", "evaluation", "components", "verdict"]
    assert frame(copied, "FROM verdicts WHERE expert = 'wrong'").equals(before)
    assert rows(copied, "SELECT verdict FROM verdicts WHERE expert = 'right'") == [("not above chance",)]


def test_an_empty_subgraph_gives_too_little_data_and_no_number(copied):
    copied.write_text(STUDY.replace("min_pathways = 3", "min_pathways = 50").replace("panel = []", ""))
    run(copied)
    for view, count in (("verdicts", 2), ("scoring_verdicts WHERE consensus", 3)):
        found = frame(copied, f"FROM {view}")
        assert found["verdict"].to_list() == ["too little data"] * count
        figures = [
            column for column in found if column.dtype.is_float() or column.name == "beats_cooccurrence"
        ]
        assert all(column.is_null().all() for column in figures)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('aggregates = ["median"]', r'aggregates\[0\]: give "mean", or a quantile'),
        ("aggregates = [90]", "a quantile from 0 to 1"),
        ('experts.doctor = "a.csv"\npanel = ["docter"]', "Did you mean `doctor`"),
        ("experts.a = 3", "experts.a: give a path"),
        ('experts.a = { pth = "a.csv" }', "Did you mean `path`"),
        ('experts.a = { format = "ccs" }', "add the key `path`"),
        ('experts.a = { path = "a.csv", level = 3 }', "`level` does not apply"),
        ('experts.a = { path = "a.csv", columns = { sorce = "x" } }', "Did you mean `source`"),
        ('[comparisons.c]\naudits = ["imported", "imported"]', "two different audits"),
    ],
)
def test_bad_settings_name_the_key_and_the_cure(tmp_path, line, message):
    (tmp_path / "study.toml").write_text(IMPORTED + line)
    with pytest.raises(attendb.StudyError, match=message):
        run(tmp_path / "study.toml")
