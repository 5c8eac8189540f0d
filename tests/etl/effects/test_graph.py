"""An effect graph from a study file: its figures against slow references, and what a changed night redoes."""

import json
from collections import defaultdict
from statistics import fmean

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import false_discovery_control, norm
from sklearn.metrics import roc_auc_score

import attendb
from attendb.analytics.effects import data_effect
from attendb.errors import AttendbError, InputError
from attendb.etl.effects import asker, inference
from attendb.models.history import History
from reference import effects as reference
from support.links import World, run_unscored
from support.releases import files_holding, released
from support.studies import frame, rows, run, write_study

WORLD = World(n_codes=12)
MODELS = {"flawed": WORLD.model("flawed"), "right": WORLD.model("right")}
VISITS = WORLD.visits(500).with_columns(site=pl.col("patient_id").str.tail(1).is_in([*"012"]).cast(pl.String))
NAMED = ["c02", "c04", "c05"]
STUDY = """
datasets.stays = { format = "visits", path = "visits.parquet", codes = "verbatim", groups = ["site"] }
models.flawed = { kind = "python", dataset = "stays" }
[effects.all]
model = "flawed"
"""
MORE = f"""
experts.truth = {{ path = "truth.csv", directed = true, min_weight = 2 }}
[effects.named]
model = "flawed"
targets = {NAMED}
[effects.sixty]
model = "flawed"
targets = ["c04"]
landmark = 60
exclusive = [["c01", "c02"]]
[effects.right]
model = "right"
sample = 300
[models.right]
kind = "python"
dataset = "stays"
[comparisons.versions]
effects = ["named", "right"]
[release]
formats = ["parquet"]
"""
KNOWN = WORLD.links()[1:]


def histories(visits=VISITS):
    grouped = visits.group_by("patient_id", "sex", "age_days").agg("code").sort("age_days")
    return {
        patient: History(own["code"].to_list(), own["age_days"].to_list(), own["sex"][0])
        for (patient,), own in grouped.group_by("patient_id")
    }


def links(study, analysis="all"):
    return frame(study, f"FROM links WHERE analysis = '{analysis}' ORDER BY source, target").drop("analysis")


def stored_links(study):
    return frame(study, "FROM link_facts SEMI JOIN (FROM results WHERE name = 'all') USING (result_id)")


def inferred(study):
    [(details,)] = rows(study, "SELECT details FROM results WHERE stage = 'inference' AND name = 'all'")
    return json.loads(details)["n_inferred"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    truth = pl.DataFrame(
        [*((*pair, 3.0) for pair in KNOWN), (*WORLD.links()[0], 1.9)], ["from", "to", "RR"], orient="row"
    )
    study = write_study(
        tmp_path_factory.mktemp("graph"), STUDY + MORE, visits_parquet=VISITS, truth_csv=truth
    )
    with pytest.MonkeyPatch.context() as patch:
        for module in (asker, inference):
            patch.setattr(module, "BLOCK", 5)
        run(study, objects=MODELS)
    return study


def test_each_pathways_effects_are_those_of_one_landmark(study):
    stored = frame(study, "FROM sequence_effects WHERE analysis = 'named'")
    cuts = set()
    for patient, history in sorted(histories().items())[:25]:
        own = {
            (a, b): x
            for a, b, x in stored.filter(pathway_id=patient).select("source", "target", "effect").rows()
        }
        matching = [
            cut
            for cut in range(1, len(history.visits))
            if own == pytest.approx(reference.effects(MODELS["flawed"], history.before(cut), NAMED), abs=1e-4)
        ]
        assert matching or len(history.visits) == 1
        cuts |= {*matching[:1]}
    assert len(cuts) > 3


def test_at_an_age_the_history_is_all_before_that_birthday_and_a_level_is_replaced(study):
    [(commonest,)] = rows(study, "SELECT arg_max(code, n_patients) FROM codes WHERE code IN ('c01', 'c02')")
    expected = {}
    for patient, history in histories().items():
        if cut := sum(age < 60 * 365.25 for age in history.ages):
            own = reference.effects(
                MODELS["flawed"],
                history.before(cut),
                ["c04"],
                references=dict.fromkeys(["c01", "c02"], commonest),
            )
            expected |= {(patient, source): effect for (source, _), effect in own.items()}
    found = rows(study, "SELECT pathway_id, source, effect FROM sequence_effects WHERE analysis = 'sixty'")
    assert {(patient, source): x for patient, source, x in found} == pytest.approx(expected, abs=1e-4)
    assert links(study, "sixty").drop_nulls("reference").select("source", "reference").rows() == [
        (({"c01", "c02"} - {commonest}).pop(), commonest)
    ]


def test_sums_give_the_means_of_the_rows_overall_and_in_each_subgroup(study):
    people, expected = (
        {x: own for x, *own in VISITS.select("patient_id", "sex", "site").rows()},
        defaultdict(list),
    )
    for patient, source, target, effect in rows(
        study, "SELECT * EXCLUDE (analysis) FROM sequence_effects WHERE analysis = 'named'"
    ):
        for group in ((None, None), *zip(("sex", "site"), people[patient], strict=True)):
            expected[*group, source, target].append(effect)
    for analysis in ("all", "named"):
        found = rows(
            study,
            f"""
            SELECT attribute, subgroup, source, target, n_pathways, model_effect
            FROM (FROM links UNION ALL BY NAME FROM link_subgroups)
            WHERE analysis = '{analysis}' AND target IN {NAMED} AND attribute IS DISTINCT FROM 'age'""",
        )
        assert {row[:4]: list(row[4:]) for row in found} == {
            key: [len(own), pytest.approx(fmean(own), abs=1e-6)]
            for key, own in expected.items()
            if len(own) >= 5
        }
    assert rows(study, "SELECT count(*) FROM sequence_effects WHERE analysis = 'all'") == [(0,)]
    assert len(rows(study, "SELECT DISTINCT subgroup FROM link_subgroups WHERE attribute = 'age'")) >= 3


def landmarks():
    return [
        (patient, history.before(cut), history.visits[cut])
        for patient, history in histories().items()
        for cut in range(1, len(history.visits))
    ]


def test_the_data_effect_and_its_interval_are_those_of_a_plain_regression(study):
    """On the targets for which the model is right, and so has no source that it is far off on."""
    given = landmarks()
    holds = np.array(
        [[any(code in visit for visit in x.visits) for code in WORLD.codes] for _, x, _ in given]
    )
    correlations = np.abs(np.corrcoef(holds.T))
    ages = np.array([x.ages[-1] for _, x, _ in given])
    logits = WORLD.base + holds @ WORLD.belief + np.outer(ages / 7305 - 2.5, WORLD.ageing)
    strata = pl.Series([f"{x.sex}{x.ages[-1] // 3652.5}" for _, x, _ in given]).to_dummies().to_numpy()
    sizes = np.log([[sum(map(len, x.visits)), len(x.visits)] for _, x, _ in given])
    patients = np.unique([patient for patient, *_ in given], return_inverse=True)[1]
    right = [
        code for code, alike in zip(WORLD.codes, (WORLD.truth == WORLD.belief).all(0), strict=True) if alike
    ]
    fitted = stored_links(study).drop_nulls("data_effect").filter(pl.col("target").is_in(right))
    assert len(fitted) > 8
    for link in fitted.head(8).iter_rows(named=True):
        source, target = (WORLD.codes.index(link[end]) for end in ("source", "target"))
        companions = [x for x in np.argsort(-correlations[source]) if x not in (source, target)][:3]
        rest_of_answer = logits[:, target] - link["model_effect"] * holds[:, source]
        design = np.column_stack([strata, sizes, rest_of_answer, holds[:, [*companions, source]]])
        risk = ~holds[:, target]
        y = np.array([link["target"] in visit for *_, visit in given])
        rest = y[risk] * 1.0, logits[risk, target], patients[risk]
        miss, plain, clustered, likelihood = reference.logistic(design[risk], *rest)
        error = max(plain, clustered)
        assert link["data_effect"] == pytest.approx(link["model_effect"] + miss, abs=0.005)
        assert link["data_high"] - link["data_low"] == pytest.approx(2 * 1.96 * error, rel=0.02)
        ratio = 2 * (likelihood - reference.logistic(design[risk, :-1], *rest)[-1]) * (plain / error) ** 2
        assert norm.isf(link["p_model"] / 2) == pytest.approx(np.sqrt(ratio), rel=0.05, abs=0.05)


def test_findings_follow_from_the_figures_at_a_false_discovery_rate(study):
    found = stored_links(study)
    for (said,), own in found.group_by(pl.col("model_effect").abs() >= np.log(1.5)):
        model, data = own.select("model_effect", "data_effect").to_numpy().T
        real, differs = (false_discovery_control(own[p].fill_null(1)) <= 0.05 for p in ("p_zero", "p_model"))
        shown, same = real & (abs(data) >= np.log(1.2)), np.sign(data) == np.sign(model)
        if said:
            less = differs & (np.sign(model - data) == np.sign(model))
            expected = np.select(
                [shown & same, shown, less], ["learned", "reversed", "unsupported"], "unclear"
            )
        else:
            expected = np.where(shown & differs & (abs(data) >= np.log(1.5)), "missed", "none")
        assert own["finding"].to_list() == expected.tolist()
    assert {"learned", "unsupported", "missed", "none"} <= set(found["finding"])


def test_a_reference_counts_one_way_and_from_its_least_weight(study):
    graph = links(study)
    effect = {(a, b): x for a, b, x in graph.select("source", "target", "model_effect").rows()}
    assert set(graph.filter(n_confirming=1).select("source", "target").rows()) == set(KNOWN)
    scores = {row["measure"]: row for row in frame(study, "FROM link_scores").iter_rows(named=True)}
    assert scores.keys() == {"effect", "data", "count", "pmi"}
    assert scores["effect"]["auroc"] == pytest.approx(
        roc_auc_score([x in KNOWN for x in effect], [*effect.values()])
    )
    assert scores["effect"]["direction"] == pytest.approx(
        fmean((np.sign(effect[a, b] - effect[b, a]) + 1) / 2 for a, b in KNOWN)
    )
    said = {pair: abs(x) for pair, x in effect.items() if abs(x) >= np.log(1.5)}
    assert scores["effect"]["e"] == pytest.approx(
        2 * sum(said.get(x, 0) for x in KNOWN) / sum(said.values()) - 1
    )
    ever = [{code for visit in x.visits for code in visit} for x in histories().values() if len(x.visits) > 1]
    both = [sum(set(pair) <= own for own in ever) for pair in effect]
    assert scores["count"]["auroc"] == pytest.approx(roc_auc_score([x in KNOWN for x in effect], both))
    assert scores["data"]["auroc"] > 0.9
    assert scores["pmi"]["direction"] is None


def test_two_graphs_are_compared_on_the_pathways_that_both_have(study):
    compared = frame(study, "FROM link_comparisons")
    assert set(compared["target"]) == set(NAMED)
    assert compared["on_both"].all()
    assert compared["n_pathways_a"].equals(compared["n_pathways_b"])
    assert compared["n_pathways_a"].sum() < 0.8 * links(study, "named")["n_pathways"].sum()
    for source, target, difference in compared.select("source", "target", "difference").rows():
        pair = WORLD.codes.index(source), WORLD.codes.index(target)
        assert difference == pytest.approx(WORLD.truth[pair] - WORLD.belief[pair], abs=1e-4)


def test_a_release_has_noise_and_holds_the_floor_in_every_cell(study):
    records = [x for x in histories().values() if len(x.visits) > 1]

    def smallest(source, target, people):
        cells = defaultdict(int)
        for history in people:
            first = next((at for at, visit in enumerate(history.visits) if target in visit), None)
            if first != 0:
                cells[first is None, any(source in visit for visit in history.visits[: first or -1])] += 1
        return min(cells[had, holds] for had in (True, False) for holds in (True, False))

    exact, out = links(study), released(study, "links").filter(analysis="all")
    pairs = exact.select("source", "target").rows()
    assert exact["n_smallest"].to_list() == [smallest(*pair, records) for pair in pairs]
    assert out.select("source", "target").rows() == [x for x in pairs if smallest(*x, records) >= 5]
    both = out.join(exact, ["source", "target"]).drop_nulls("data_effect")
    assert 0 < (both["model_effect"] - both["model_effect_right"]).abs().mean() < 0.1
    assert (
        both["data_high"] - both["data_low"] > both["data_high_right"] - both["data_low_right"] - 0.02
    ).all()
    assert files_holding(study.with_name("release"), "s0p") == []


def test_the_worksheet_asks_about_learned_links_that_no_reference_knows(study, tmp_path):
    book = openpyxl.load_workbook(attendb.worksheet(study, "all", tmp_path / "sheet.xlsx"))
    asked = [(row[0], row[2]) for row in book["pairs"].iter_rows(min_row=2, values_only=True)]
    learned = (
        released(study, "links").filter(analysis="all", finding="learned").select("source", "target").rows()
    )
    assert asked == sorted(set(learned) - set(KNOWN)) != []


def test_predict_gives_signed_effects_for_a_chosen_label(study, tmp_path):
    source, target = np.argwhere(WORLD.belief < 0)[0]
    others = [code for code in WORLD.codes if code != WORLD.codes[target]]
    pl.DataFrame({"patient_id": "new", "age_days": 20_000, "code": others}).write_csv(tmp_path / "new.csv")
    label, objects = WORLD.codes[target], {"flawed": MODELS["flawed"]}
    [found] = attendb.predict(study, "flawed", tmp_path / "new.csv", label=label, objects=objects).to_dicts()
    effects = {
        found[f"source_{place}"]: found[f"effect_{place}"] for place in (1, 2, 3) if found[f"source_{place}"]
    }
    assert found["label"] == label
    assert effects[WORLD.codes[source]] < -1
    assert effects == pytest.approx(
        {x: WORLD.belief[WORLD.codes.index(x), target] for x in effects}, abs=1e-4
    )
    with pytest.raises(InputError, match="does not predict `c99`"):
        attendb.predict(study, "flawed", tmp_path / "new.csv", label="c99", objects=objects)


def test_a_changed_night_infers_only_what_changed_also_after_a_crash_and_equals_a_fresh_run(
    study, tmp_path, monkeypatch
):
    patient, objects = pl.col("patient_id"), {"flawed": MODELS["flawed"]}
    late = (
        VISITS.filter(patient.is_in(["s0p1", "s0p2"]))
        .group_by("patient_id")
        .last()
        .with_columns(pl.col("age_days") + 9)
    )
    gone = VISITS.filter(patient == "s0p3").with_columns(patient_id=pl.lit("DEPARTED"))
    rare = gone.head(1).with_columns(code=pl.lit("ONLY-THEIRS"))
    old = VISITS.filter(~patient.str.ends_with("9")).with_columns(
        site=pl.when(patient != "s0p4").then("site")
    )
    before = pl.concat([old, gone, rare], how="diagonal").join(late, ["patient_id", "code"], "anti")
    nightly = write_study(tmp_path, STUDY, visits_parquet=before)
    run_unscored(nightly, objects=objects)
    VISITS.write_parquet(nightly.with_name("visits.parquet"))

    monkeypatch.setattr(asker, "CHUNK_PATHWAYS", 20)
    store, added = inference._Writer.store, []

    def failing(self, chunk, leavers=()):
        if len(added) == 2 and not leavers:
            raise AttendbError("power cut")
        added.append(store(self, chunk, leavers))
        return added[-1]

    with monkeypatch.context() as patch, pytest.raises(AttendbError, match="power cut"):
        patch.setattr(inference._Writer, "store", failing)
        run_unscored(nightly, objects=objects)
    run_unscored(nightly, objects=objects)
    new = sum(name.endswith("9") and len(x.visits) > 1 for name, x in histories().items())
    assert added == [0, 20]
    assert inferred(nightly) == new + 3 - 20
    assert_frame_equal(links(nightly).drop("n_confirming"), links(study).drop("n_confirming"), abs_tol=1e-5)
    query = "FROM link_subgroups WHERE analysis = 'all' ORDER BY attribute, subgroup, source, target"
    assert_frame_equal(frame(nightly, query), frame(study, query), abs_tol=1e-5)
    assert run_unscored(nightly, objects=objects) == []
    attendb.compact(nightly)
    assert [files_holding(tmp_path, text) for text in ("DEPARTED", "ONLY-THEIRS")] == [[], []]


def test_a_crash_after_the_last_chunk_leaves_nothing_of_someone_who_has_gone(tmp_path, monkeypatch):
    objects, staying = {"flawed": MODELS["flawed"]}, VISITS.head(200)
    gone = pl.DataFrame(
        {"patient_id": "DEPARTED", "age_days": [1, 1, 2], "code": ["ONLY-THEIRS", "c01", "c02"]}
    )
    before = pl.concat([staying, gone], how="diagonal_relaxed")
    nightly = write_study(tmp_path, STUDY, visits_parquet=before)
    run_unscored(nightly, objects=objects)
    theirs = "FROM effect_sum_facts WHERE source = 'ONLY-THEIRS'"
    assert rows(nightly, theirs)
    staying.write_parquet(nightly.with_name("visits.parquet"))
    with monkeypatch.context() as patch, pytest.raises(AttendbError):
        patch.setattr(inference._Writer, "merge", None)
        run_unscored(nightly, objects=objects)
    run_unscored(nightly, objects=objects)
    assert rows(nightly, theirs) == []


def test_a_graph_without_follow_up_has_no_finding(tmp_path):
    last = VISITS.filter(pl.col("age_days") == pl.col("age_days").max().over("patient_id")).head(60)
    study = write_study(tmp_path, STUDY + "landmark = 150\nmin_pathways = 1", visits_parquet=last)
    run_unscored(study, objects={"flawed": MODELS["flawed"]})
    assert set(links(study)["finding"]) == {"none", "unclear"}


def test_fitting_on_a_part_of_the_quiet_landmarks_changes_little(study, tmp_path, monkeypatch):
    monkeypatch.setattr(data_effect, "MOST_ROWS", 600)
    thinned = write_study(tmp_path, STUDY + f"targets = {NAMED}", visits_parquet=VISITS)
    run_unscored(thinned, objects={"flawed": MODELS["flawed"]})
    both = (
        links(thinned)
        .join(links(study), ["source", "target"])
        .drop_nulls(["data_effect", "data_effect_right"])
    )
    away = (both["data_effect"] - both["data_effect_right"]).abs() / (both["data_high"] - both["data_low"])
    assert len(both) > 5
    assert 0 < away.max() < 0.15


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('targets = ["c99"]', "effects.all.targets: the model does not predict `c99`"),
        ("landmark = 2", 'the filter "has a visit before that age" left none'),
        ('landmark = "last"', 'give "random", or an age in years'),
        ('exclusive = [["c01", "c77"]]', "no history holds `c77`"),
        (
            'experts.e = { path = "visits.parquet", columns = { source = "sex", target = "code" }, min_weight = 2 }',
            "no link of",
        ),
    ],
)
def test_bad_settings_are_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        run_unscored(
            write_study(tmp_path, STUDY + keys, visits_parquet=VISITS.head(200)),
            objects={"flawed": MODELS["flawed"]},
        )
