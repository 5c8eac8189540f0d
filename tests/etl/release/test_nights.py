"""Scores from night to night: always published, and never twice with different noise."""

import shutil

import numpy as np
import polars as pl
import pytest

from attendb.analytics.disclosure.policy import ALLOWED
from attendb.analytics.disclosure.rules import Noisy
from attendb.errors import InputError
from attendb.etl.pipeline.project import Project
from attendb.etl.release.disclosed import disclosed
from support.releases import held_back, released
from support.studies import rows, run
from support.visit_study import copy_study
from support.ward import DATA, ward, write_ward

PATIENTS = ward(600)
TWO_OUTCOMES = "".join(
    f'''
[outcomes.{outcome}]
path = "{outcome}.csv"
groups = ["site"]
period = "year"

[models.{model}]
kind = "scores"
outcome = "{outcome}"
path = "scores.csv"
'''
    for outcome, model in (("readmit", "vendor"), ("death", "second"))
)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    run(study := write_ward(tmp_path_factory.mktemp("first"), PATIENTS))
    return study


def figures(study):
    return {
        name: released(study, name).drop("model", "outcome", strict=False)
        for name, rule in ALLOWED.items()
        if isinstance(rule, Noisy) and len(released(study, name))
    }


def test_a_rebuilt_warehouse_with_new_names_and_ids_releases_the_same_figures(first, tmp_path):
    study = copy_study(first, tmp_path / "study")
    study.with_name("warehouse.duckdb").unlink()
    redrawn = PATIENTS.with_columns(pl.col("patient_id").shuffle(0) + "x").sort("patient_id")
    run(write_ward(study.parent, redrawn, DATA.replace("vendor", "bought").replace("readmit", "back")))
    before, after = figures(first), figures(study)
    assert (
        before.keys()
        == after.keys()
        >= {"model_scores", "group_scores", "threshold_scores", "outcome_sources"}
    )
    assert [name for name in before if not before[name].equals(after[name])] == []
    assert set(released(study, "model_scores")["model"]) == {"bought"}


def test_only_the_groups_whose_people_changed_get_fresh_noise_and_history_is_as_released(first, tmp_path):
    study, late = copy_study(first, tmp_path / "study"), pl.col("date") == pl.col("date").max()
    run(write_ward(study.parent, PATIENTS.with_columns(label=pl.col("label") ^ late)))
    before, after = (released(x, "group_scores").filter(attribute="period") for x in (first, study))
    for period, same in (("2020", True), ("2021", False)):
        assert (
            len(own := before.filter(subgroup=period)) and own.equals(after.filter(subgroup=period)) == same
        )
    history = released(study, "score_history").drop("published_at")
    for version, own in enumerate((first, study), 1):
        assert history.filter(version=version).drop("version").equals(released(own, "model_scores"))
    assert held_back(study) == {}


def test_the_history_outlasts_a_night_without_scores(first, tmp_path):
    study = copy_study(first, tmp_path / "study")
    outline = Project.open(study).outline
    with outline.workspace.warehouse.write() as con:
        con.execute(
            "DELETE FROM score_facts; UPDATE result_facts SET created_at = created_at + INTERVAL 1 DAY"
        )
    tables = disclosed(outline).tables
    assert tables["model_scores"].is_empty()
    assert tables["score_history"].equals(released(first, "score_history"))
    run(write_ward(study.parent, PATIENTS.head(590)))
    assert set(released(study, "score_history")["version"]) == {1, 2}


def test_a_lost_ledger_is_noticed_since_another_would_draw_other_noise(first, tmp_path):
    study = copy_study(first, tmp_path / "study")
    shutil.rmtree(study.with_name("release"))
    (study.with_name("warehouse.duckdb.files") / "ledger.sqlite").unlink()
    with pytest.raises(InputError, match="Restore it from a backup"):
        disclosed(Project.open(study).outline)


def test_a_code_that_drifted_is_released_without_its_counts(first):
    drift = released(first, "code_drift")
    assert drift.select("source", "period", "n_after").rows() == [
        ("K21", "2021", None),
        ("K22", "2021", None),
    ]
    exact = rows(first, "SELECT share_after FROM code_drift ORDER BY source")
    assert drift["share_after"].to_list() == pytest.approx([share for (share,) in exact], abs=0.04)


def test_the_conclusions_quote_the_released_figures(first):
    [auroc] = released(first, "model_scores").filter(metric="auroc").to_dicts()
    quoted = "{value:.2f} ({low:.2f} to {high:.2f})".format(**auroc)
    assert released(first, "conclusions")["sentence"].str.contains(quoted, literal=True).any()
    assert not [
        sentence for (sentence,) in rows(first, "SELECT sentence FROM conclusions") if quoted in sentence
    ]


@pytest.mark.slow
def test_the_scores_of_two_outcomes_are_published_on_each_of_thirty_nights(tmp_path, monkeypatch):
    """Each night up to three patients join and one leaves, and on some a label or a site is corrected."""
    monkeypatch.setattr(
        "attendb.etl.release.report.report_page", lambda *_, **__: ""
    )  # half of a night's work
    rng, everyone = np.random.default_rng(0), PATIENTS
    everyone = everyone.with_columns(died=rng.random(600) < everyone["probability"].to_numpy() * 0.7)
    stop = 500
    for night in range(30):
        stop += rng.integers(0, 4)
        corrected = pl.int_range(pl.len()) == rng.integers(30, 1000)
        everyone = everyone.with_columns(
            label=pl.col("label") ^ corrected,
            site=pl.when(corrected.shift()).then(pl.lit("north")).otherwise("site"),
        )
        patients = everyone[night:stop]
        asked = patients.select("patient_id", "site", prediction_time=pl.col("date") + pl.duration(days=2))
        labels = {"readmit_csv": "label", "death_csv": "died"}
        files = {name: asked.with_columns(label=patients[column]) for name, column in labels.items()}
        run(study := write_ward(tmp_path, patients, TWO_OUTCOMES, **files))
        assert held_back(study) == {}
        scores = released(study, "model_scores")
        for model, exact in rows(study, "SELECT model, value FROM model_scores WHERE metric = 'auroc'"):
            [auroc] = scores.filter(model=model, metric="auroc").to_dicts()
            assert auroc["low"] < exact < auroc["high"]
    versions = released(study, "score_history").group_by("model").agg(pl.max("version"))
    assert dict(versions.rows()) == {"vendor": 30, "second": 30}
