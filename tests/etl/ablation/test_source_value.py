"""What a tagger relies on, over three seeds, where the truth is planted."""

import random
import shutil

import pytest

import attendb
from attendb.etl.pipeline.project import Project
from support.reports import words
from support.studies import frame, rows, run, write_study
from support.visit_study import edit

STUDY = """
[datasets.notes]
format = "conll"
path = "notes.conll"

[models.m]
kind = "mirim"
dataset = "notes"
split = { train = 0.45, dev = 0.1, test = 0.45 }
k = 3
seeds = [0, 1, 2]
width = 8
epochs = 10
batch_size = 16
learning_rate = 0.02
bidirectional = false
modules.word = { kind = "embedding" }
modules.empty = { kind = "gazetteer", path = "empty.txt" }
modules.noise = { kind = "control" }
modules.gold = { kind = "gazetteer", path = "gold.txt", editable = true }

[ablations.a]
model = "m"
"""


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Only the list tells a drug from another name. Only the word tells a part of the body."""
    draw, lines, drugs = random.Random(0), [], []
    for number in range(300):
        name, is_drug = f"name{number:03}", draw.random() < 0.6
        drugs += [name] * is_drug
        tokens = [
            f"{name} {'B-drug' if is_drug else 'O'}",
            draw.choice(["knee B-part", "letter O", "note O", "call O"]),
        ]
        lines += [*draw.sample([*tokens, f"filler{draw.randrange(60)} O"], 3), ""]
    folder = tmp_path_factory.mktemp("planted")
    study = write_study(
        folder, STUDY, notes_conll="\n".join(lines), gold_txt="\n".join(drugs), empty_txt="absent"
    )
    run(study)
    return study


@pytest.fixture
def study(planted, tmp_path):
    return shutil.copytree(planted.parent, tmp_path / "copy") / "study.toml"


def test_the_gold_list_ranks_first_an_empty_one_scores_0_and_a_random_one_holds_0(planted):
    values = {row["module"]: row for row in frame(planted, "FROM source_value ORDER BY delta_f1").to_dicts()}
    assert list(values)[:2] == ["gold", "word"]
    assert [values[name]["finding"] for name in values] == ["relied on"] * 2 + ["not shown"] * 2
    assert [values["empty"][name] for name in ("n_seeds", "delta_f1", "low", "high")] == [3, 0, 0, 0]
    assert values["noise"]["low"] <= 0 <= values["noise"]["high"]
    assert rows(planted, "FROM ablation_answers WHERE needed_modules LIKE '%empty%'") == []


def test_each_type_relies_on_its_own_source(planted):
    query = """
        SELECT label, arg_min(module, delta_f1) FROM variant_scores
        WHERE variant = 'taken away' AND subset = 'type' GROUP BY ALL"""
    assert dict(rows(planted, query)) == {"drug": "gold", "part": "word"}
    page = words(attendb.report(planted, planted.with_name("report.html")).read_text())
    assert "It relies on “gold” and “word”." in page
    assert "not shown to rely on" in page and "mean of 3 trainings" in page


def test_lookup_alone_finds_the_unseen_drugs_and_none_of_the_seen_parts(planted):
    query = (
        "SELECT subset, label, recall FROM variant_scores WHERE variant = 'lookup alone' AND module = 'gold'"
    )
    found = {(subset, label): recall for subset, label, recall in rows(planted, query) if subset != "all"}
    assert found == {("seen", None): 0, ("unseen", None): 1, ("type", "drug"): 1, ("type", "part"): 0}
    assert rows(
        planted, "SELECT DISTINCT label, seen, listed_in FROM ablation_answers WHERE gold ORDER BY 1"
    ) == [
        ("drug", False, "gold"),
        ("part", True, None),
    ]


def test_an_edited_list_takes_effect_without_training_and_shows_what_changed(study):
    query = """
        SELECT regexp_extract(d.text, 'name\\d+') FROM ablation_documents JOIN documents AS d USING (document_id)
        WHERE (document_id IN (SELECT document_id FROM mentions WHERE label = 'drug')) = {} ORDER BY 1 LIMIT 1"""
    [(dropped,)], [(added,)] = (rows(study, query.format(is_drug)) for is_drug in (True, False))
    terms = study.with_name("gold.txt")
    original = terms.read_text()
    terms.write_text("\n".join({*original.split(), added} - {dropped}))
    study.with_name("new.txt").write_text(f"letter {added} filler1\nletter {dropped} filler1\n")
    found = attendb.predict(study, "m", study.with_name("new.txt"))
    assert found.select("mention", "rested_on").rows() == [(added, "gold"), (None, None)]

    assert run(study) == [("m", "score k=3"), ("a", "ablate k=3")]
    changes = "SELECT edit, mention, error, listed_in FROM ablation_answers WHERE edit IS NOT NULL ORDER BY 1"
    assert rows(study, changes) == [("gained", added, "spurious", "gold"), ("lost", dropped, "missed", None)]
    assert "gained 1 answers (0 right) and lost 1 (1 right)" in " ".join(
        Project.open(study).findings().split()
    )
    [(delta,)] = rows(
        study, "SELECT delta_f1 FROM variant_scores WHERE variant = 'lists as trained' AND subset = 'all'"
    )
    assert delta > 0

    edit(study, ", editable = true", "")
    with pytest.raises(attendb.InputError, match="have changed since"):
        attendb.predict(study, "m", study.with_name("new.txt"))
    terms.write_text(original)
    assert attendb.predict(study, "m", study.with_name("new.txt"))["mention"].to_list() == [None, dropped]


def test_further_models_give_the_worth_of_a_source_and_a_learning_curve(study):
    edit(study, "seeds = [0, 1, 2]", 'seeds = [0]\nwithout = ["gold"]\ncurve = [16, 5000]')
    trained = [stage for _, stage in run(study) if stage.startswith("train")]
    assert trained == ["train k=3 without gold", "train k=3 n=16", "train k=3 without gold n=16"]
    [(delta, worth)] = rows(study, "SELECT without_delta_f1, worth FROM source_value WHERE worth IS NOT NULL")
    assert delta < -0.1 and worth == "needs seeds"
    curve = (
        "SELECT n_train, f1 FROM variant_scores WHERE variant = 'whole model' AND subset = 'all' ORDER BY 1"
    )
    few, whole = rows(study, curve)
    assert few[0] == 16 and whole[0] > 100 and few[1] < whole[1]
    assert run(study) == []
