"""`attendb report` on real studies: what may be in the file, and where the file may go."""

import re
import stat
from urllib.parse import unquote

import polars as pl
import pytest

import attendb
from attendb.analytics.conclusions.formats import gap, p_value
from attendb.errors import InputError
from attendb.etl.demo.notes import write_notes
from attendb.etl.pipeline.project import Project
from attendb.etl.release.report import in_words, read_examples
from attendb.schema.warehouse import Warehouse
from support.releases import AUDIT, write_patients
from support.reports import words
from support.studies import IMPORTED, cli, imported_files, rows, run, write_study
from support.verdicts import table
from support.visit_study import STUDY, copy_study, write_visit_study

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_models_get_verdicts")]

JUDGED = IMPORTED + 'experts = { "Dr/../A" = "doctor.csv" }\nresamples = 20\n'


def cohort(size):
    """Four pathways hold a rare token."""
    sequences = [(f"RECORD{n}", f"PERSON{n}", ["A", "B", "C", *["RARE"] * (n < 4)]) for n in range(size)]
    files = imported_files(sequences, lambda a, b: size / 100 + 0.1 * (a < b), len)
    return files | {"doctor_csv": table([("A", "B"), ("A", "RARE")])}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("imported"), JUDGED, **cohort(13))
    run(study)
    return study


@pytest.fixture
def study(finished, tmp_path):
    return copy_study(finished, tmp_path / "heart study")


def page(study, private=False):
    return attendb.report(study, study.with_name("report.html"), private=private).read_text(encoding="utf-8")


def test_the_default_page_passes_disclosure_control_without_a_release(study):
    html = page(study)
    assert not re.search("RARE|PERSON|RECORD", unquote(html))
    assert str(study.parent) not in html
    text = words(html)
    assert "heart study" in text and "Imported attention · 10–14 patients" in text
    assert "There is too little data for a test against Dr/../A." in text
    assert "Private" not in text


def test_the_private_page_is_exact_marked_and_readable_by_its_owner_only(study):
    page(study)
    text = words(page(study, private=True))
    assert "Private: do not share." in text and "13 patients" in text and "Record RECORD" in text
    assert stat.S_IMODE(study.with_name("report.html").stat().st_mode) == 0o600


def test_a_small_change_is_held_back_and_a_large_one_shows_as_drift(study):
    page(study)
    run(write_study(study.parent, JUDGED, **cohort(15)))
    html = page(study)
    assert "These are earlier figures." in words(html) and "· 10–14 patients" in words(html)
    assert "0.23," in html and "0.25," not in html
    assert "What changed since before" not in html
    run(write_study(study.parent, JUDGED, **cohort(21)))
    text = words(page(study))
    assert (
        "earlier figures" not in text and "· 20–24 patients" in text and "What changed since before" in text
    )


def test_an_audit_under_the_floor_shows_only_in_private(study):
    study.write_text(JUDGED + "min_pathways = 2\n")
    run(study)
    html = page(study)
    assert "Nothing is shown of the audit imported. Its min_pathways, 2, is under the floor of 5." in words(
        html
    )
    assert "RARE" not in html and attendb.figures(study) == {}
    assert "RARE" in words(page(study, private=True))


def test_a_dataset_alone_an_empty_graph_and_a_part_not_yet_run(tmp_path):
    dataset = '[datasets.stays]\nformat = "visits"\npath = "visits.csv"\n'
    study = write_study(
        tmp_path, dataset, visits_csv="patient_id,date,code\np1,2020-01-01,I10\n", **cohort(13)
    )
    run(study)
    assert_both_say(study, "This study has no model and no audit")
    study.write_text(dataset + IMPORTED + "min_pathways = 50\n")
    assert_both_say(study, "Nothing is shown of the audit imported. It has no result yet.")
    run(study)
    assert_both_say(study, "No pair is common enough to be judged")


def assert_both_say(study, sentence):
    for private in (False, True):
        assert sentence in words(page(study, private))


def test_figures_are_saved_inside_their_folder(study):
    out = study.with_name("figures")
    done = cli("report", study, study.with_name("new") / "report.html", "--figures", out)
    assert (done.returncode, done.stderr) == (0, "")
    names = ["imported.curve.Dr_.._A", "imported.graph.Dr_.._A", "imported.tokens"]
    assert sorted(path.name for path in out.iterdir()) == [
        f"{name}.{kind}" for name in names for kind in ("png", "svg")
    ]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in out.glob("*.png"))
    assert not any("RARE" in path.read_text(encoding="utf-8") for path in out.glob("*.svg"))


def test_a_bad_place_is_refused_and_nothing_is_lost(study):
    study.write_text(JUDGED + "[release]\n")
    study.with_name("folder.html").mkdir()
    before = {path: path.read_bytes() for path in study.parent.iterdir() if path.is_file()}
    for out, said in [
        ("study.toml", "ends in .html"),
        ("release/current/private.html", "release folder"),
        ("folder.html", "cannot be written"),
        ("doctor.csv/report.html", "cannot be written"),
    ]:
        with pytest.raises(InputError, match=said):
            attendb.report(study, study.parent / out, private=True)
    assert {path: path.read_bytes() for path in study.parent.iterdir() if path.is_file()} == before


@pytest.mark.parametrize("private", [False, True])
def test_a_study_that_never_ran_says_so(tmp_path, private):
    (tmp_path / "study.toml").write_text(IMPORTED)
    with pytest.raises(InputError, match="attendb run"):
        page(tmp_path / "study.toml", private)


def test_a_models_audit_has_every_section_and_its_own_figures(tmp_path):
    study = write_visit_study(tmp_path, range(160), STUDY + 'lenses = ["layers"]\nuntrained = false\n')
    run(study)
    text = words(page(study))
    for heading in [
        "What the model attends to", "Is it more than chance?", "Does the prediction rest on it?",
        "Where in the model is it?", "Where the model and the reference differ", "The important codes",
        "Who was counted", "False alarms",
        "predicting I10 Essential (primary) hypertension",
    ]:  # fmt: skip
        assert heading in text
    assert "Guessing the commonest" in words(page(study, private=True))  # too few patients for a shared score
    [(weights,)] = rows(study, "SELECT weights_hash FROM results WHERE stage = 'train'")
    [(said, p)] = rows(study, "SELECT verdict, p_value FROM verdicts WHERE audit = 'pressure'")
    assert weights not in text and f"{p_value(p)} {said}" in text

    matrix = pl.DataFrame(read_examples(Project.open(study).outline)["audit", "pressure"])
    [sequence] = matrix["sequence_id"].unique()
    stored = rows(
        study,
        f"SELECT source, target, weight FROM attention_triplets WHERE sequence_id = '{sequence}' "
        "ORDER BY source_pos, target_pos",
    )
    assert matrix.sort("line", "place").select("source", "target", "weight").rows() == stored
    assert sequence not in text


def test_a_tagger_alone_has_scores_tables_and_private_grids(tmp_path):
    toml = re.sub(
        r"(?m)^k = .*", "k = [1, 2]", re.sub(r"(?m)^epochs = .*", "epochs = 1", write_notes(tmp_path))
    )
    study = write_study(tmp_path, toml + "sample = 30\n")
    run(study)
    text, private = words(page(study)), words(page(study, private=True))
    [(module, tvd, delta)] = rows(
        study, "SELECT module, mean_tvd, delta_f1 FROM ablation_summary WHERE k = 2 ORDER BY 2 DESC LIMIT 1"
    )
    assert re.search(rf"{module} .{{0,80}}{tvd:.3f} {re.escape(gap(delta))} ", private)
    assert "Which module read which word" in private and "Which module read" not in text
    assert "drugs.scores" in attendb.figures(study) and "The change in F1 with each" in page(
        study, private=True
    )

    with Warehouse(study.with_name("warehouse.duckdb")).read() as con:
        active = con.sql("FROM module_activations WHERE active").pl()
        spans = con.sql("FROM ablation_answers").pl()
    cells = pl.DataFrame(
        read_examples(Project.open(study).outline)["ablation", "drugs"], infer_schema_length=None
    )
    assert len(cells)
    for (document,), grid in cells.group_by("document_id"):
        assert document in private and document not in text
        own = spans.filter(document_id=document)
        assert set(grid.filter("gold")["position"]) == positions(own.filter(gold=True))
        logged, key = active.filter(document_id=document), ["k", "module", "position", "token"]
        shown = grid.drop_nulls("active_in").explode("active_in")
        assert set(logged.select(*key, "direction").rows()) == set(shown.select(*key, "active_in").rows())
        assert set(grid.drop_nulls("span").select("k", "position").rows()) == {
            (k, at) for k in (1, 2) for at in positions(own.filter(predicted=True, k=k))
        }


def positions(spans):
    return {
        at
        for first, last in spans.select("first_position", "last_position").rows()
        for at in range(first, last + 1)
    }


def test_the_review_has_the_studys_words_and_says_when_a_check_fails(tmp_path):
    stated = 'intended_use = "Triage of <b>adults."\nlimits = "Not for children."\n'
    checks = """[checks]\nrequire = ["SELECT min(n_pathways) > 9 FROM audits -- MARK", "SELECT true"]\n"""
    study = write_patients(tmp_path, range(7), stated + AUDIT + checks)
    with pytest.raises(attendb.CheckError):
        run(study)
    public, private = (
        words(attendb.report(study, tmp_path / f"{private}.html", private=private).read_text())
        for private in (False, True)
    )
    assert "Triage of <b>adults." in public and "Not for children." in public
    assert "A check of the study fails." in public and "Of the study’s own 2 checks, 1 failed." in public
    assert "MARK" not in public and "Failed: SELECT min(n_pathways) > 9 FROM audits -- MARK" in private


@pytest.mark.parametrize(
    ("target", "name"),
    [("O80-O84", "Delivery"), ("I20-I21", "“Angina pectoris” to “Acute myocardial infarction”")],
)
def test_a_range_of_codes_has_a_name_in_words(target, name):
    assert in_words(target, "icd10") == name
