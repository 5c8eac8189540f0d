"""What only an audit of a model has: subgroups, captured lenses and the untrained baseline."""

from collections import Counter

import pytest

from reference import verdict as reference
from support.studies import frame, rows, run
from support.visit_study import STUDY, write_visit_study

pytestmark = pytest.mark.usefixtures("small_models_get_verdicts")

SETTINGS = """
sample = 70
age_bands = [72, 40]
lenses = ["layers", "heads", "attention_x_gradient"]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    toml = STUDY.replace("top_k = 40", "top_k = 1").replace("faithfulness = 4", "faithfulness = 0") + SETTINGS
    study = write_visit_study(tmp_path_factory.mktemp("subgroups"), toml=toml)
    run(study)
    return study


def test_attrition_and_recall_by_subgroup_match_a_count_by_hand(study):
    sexes, correct = (dict(rows(study, query)) for query in (
        "SELECT patient_id, sex FROM patients", "SELECT pathway_id, correct FROM sequences",
    ))  # fmt: skip
    ages = frame(study, "FROM visits ORDER BY visit_index").partition_by("patient_id", as_dict=True)
    counts = Counter()
    for (patient,), visits in ages.items():
        target = visits.filter(code="I10")
        years = (target["age_days"][0] if len(target) else visits["age_days"][-1]) / 365.25
        band = "0 to 39" if years < 40 else "40 to 71" if years < 72 else "72 and over"
        passed = {0: True, 2: len(target) > 0, 5: patient in correct, 6: correct.get(patient, False)}
        counts.update((group, step) for group in (sexes[patient], band) for step in passed if passed[step])
    shown = {key: count if count >= 5 else None for key, count in counts.items()}
    query = "SELECT subgroup, step, n_pathways FROM subgroup_attrition WHERE step IN (0, 2, 5, 6)"
    found = {(group, step): count for group, step, count in rows(study, query)}
    assert len(found) == 5 * 4
    assert found == {key: shown.get(key) for key in found}
    assert None in found.values()
    recalls = rows(study, "SELECT subgroup, n_pathways, n_correct, recall FROM subgroup_recall")
    assert {row[0] for row in recalls} == {group for group, step in shown if step == 5 and shown[group, step]}
    for group, n_pathways, n_correct, recall in recalls:
        assert (n_pathways, n_correct) == (shown[group, 5], shown.get((group, 6)))
        assert recall == (n_correct and pytest.approx(n_correct / n_pathways))


def test_every_lens_is_ranked_and_the_untrained_model_is_a_baseline(study):
    lenses = {
        lens: rest
        for lens, *rest in rows(
            study, "SELECT scoring, layer, head, z, verdict FROM scoring_verdicts WHERE rank > 0"
        )
    }
    assert len(lenses) == 1 + 2 + 4 + 2
    assert lenses["layer 1 head 0"][:2] == [1, 0]
    assert lenses["layer 0"][2] == pytest.approx(lenses["attention"][2])
    assert lenses["attention x gradient layer 1"][2:] == [None, "too little data"]
    assert rows(study, "SELECT count(*) FROM scoring_verdicts WHERE p_corrected < p_value") == [(0,)]
    assert rows(study, "SELECT p_value IS NOT NULL FROM scoring_verdicts WHERE scoring = 'untrained'") == [
        (True,)
    ]


def test_a_model_that_is_called_noise_gets_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr("attendb.etl.kinds.behrt.examples.ENOUGH_PATIENTS", 500)
    study = write_visit_study(tmp_path, range(150), STUDY.replace("faithfulness = 4", "faithfulness = 0"))
    run(study)
    assert ("small_training_set",) in rows(study, "SELECT topic FROM cautions")
    for view in ("verdicts", "scoring_verdicts"):
        found = rows(study, f"SELECT DISTINCT verdict, p_value, ratio, reason LIKE '%noise.' FROM {view}")
        assert found == [("too little data", None, None, True)]


def test_a_captured_lens_is_weighed_as_plain_python_weighs_it(study):
    query = """
        SELECT sequence_key, sequence_key, a.token, b.token, weight
        FROM lens_triplet_facts JOIN lens_facts USING (lens_id)
        JOIN token_facts AS a ON source_id = a.token_id JOIN token_facts AS b ON target_id = b.token_id
        WHERE lens = 'layer 0 head 1'"""
    triplets = rows(study, query)
    weights, lifts = reference.by_pair(triplets, lambda weight, _: weight), reference.lifts(triplets)
    found = rows(
        study, "SELECT source, target, weight, lift FROM scoring_edges WHERE scoring = 'layer 0 head 1'"
    )
    assert len(found) == rows(study, "SELECT count(*) FROM subgraph_edges")[0][0] > 10
    for source, target, *figures in found:
        assert figures == pytest.approx([weights[source, target], lifts[source, target]], abs=6e-6)
