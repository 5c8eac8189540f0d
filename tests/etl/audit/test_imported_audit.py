"""From imported triplets to E, through the whole pipeline."""

import random
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import attendb
from reference import audit as reference
from support.studies import IMPORTED, cli, frame, imported_files, rows, run, write_study

TOKENS = ["007", "7", "NA", "a", "A", "é", "=1+1", "'; DROP TABLE triplet_facts; --", "x,y"]
THRESHOLDS = [0.0, 0.125, 0.25, 0.5, 2.0]
IDS = ["sequence_id", "pathway_id"]


def test_the_worked_case(shared_cases, tmp_path):
    folder = shutil.copytree(shared_cases / "worked-audit", tmp_path / "case", copy_function=shutil.copyfile)
    folder.chmod(0o700)
    done = cli("run", folder / "study.toml")
    assert done.returncode == 0, done.stderr
    assert "I10" in done.stderr  # the expert's code that matches nothing
    for view in ("global_attention", "token_importance", "subgraph_edges", "evaluation"):
        expected = pl.read_csv(folder / f"expected_{view}.csv")
        found = frame(folder / "study.toml", f"SELECT {', '.join(expected.columns)} FROM {view} ORDER BY ALL")
        assert_frame_equal(found, expected, check_dtypes=False, rel_tol=0, abs_tol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_sql_and_igraph_match_plain_python(tmp_path, seed):
    rng = random.Random(seed)
    triplets, gradients = [], []
    for sequence in range(rng.randint(10, 30)):
        ids, tokens = (f"s{sequence}", f"{rng.randrange(9):03}"), rng.choices(TOKENS, k=rng.randint(1, 5))
        # Eighths are exact in four bytes, and give ties, zeros and weights equal to a threshold.
        triplets += [(*ids, a, b, rng.randrange(6) / 8) for a in tokens for b in tokens if rng.random() < 0.8]
        gradients += [(*ids, token, rng.randrange(3) / 8) for token in tokens if rng.random() < 0.9]
    rng.shuffle(triplets)
    links = {tuple(rng.sample(TOKENS, 2)) for _ in range(12)}
    g, floor, loops = rng.randint(1, 3), rng.randint(1, 4), seed % 3 == 0
    study = write_study(
        tmp_path,
        f"{IMPORTED}important = {g}\nmin_pathways = {floor}\nself_loops = {str(loops).lower()}\n"
        f"thresholds = {THRESHOLDS}\nexperts = {{ doctor = 'doctor.csv' }}",
        triplets_csv=pl.DataFrame(triplets, [*IDS, "source", "target", "weight"], orient="row"),
        gradients_csv=pl.DataFrame(gradients, [*IDS, "token", "gradient"], orient="row"),
        doctor_csv=pl.DataFrame(sorted(links), ["source", "target"], orient="row"),
    )
    run(study)

    graph = reference.filtered_medians([(p, (a, b), w) for _, p, a, b, w in triplets], floor)
    medians = reference.filtered_medians([(p, token, value) for _, p, token, value in gradients], floor)
    ranked = reference.ranked_tokens(medians)
    edges = reference.subgraph(graph, ranked[:g], loops)
    for view, expected in (("global_attention", graph), ("subgraph_edges", edges)):
        found = rows(study, f"SELECT source, target, weight, n_pathways FROM {view}")
        assert sorted(found) == sorted((*pair, *entry) for pair, entry in expected.items())
    assert rows(
        study,
        "SELECT token, gradient, n_pathways, rank, important FROM token_importance WHERE rank > 0 ORDER BY rank",
    ) == [(token, *medians[token], rank, rank <= g) for rank, token in enumerate(ranked, 1)]
    assert rows(study, "SELECT n_edges, e FROM evaluation ORDER BY threshold") == [
        pytest.approx(reference.score(edges, links, threshold)) for threshold in THRESHOLDS
    ]
    stored = rows(study, "SELECT sequence_id, pathway_id, source, target, weight FROM attention_triplets")
    assert sorted(stored) == sorted(triplets)


def five_patients(tmp_path, extra=""):
    files = imported_files([(f"s{n}", f"p{n}", "ab") for n in range(5)], lambda a, b: 0.1, lambda token: 1.0)
    toml = f"{IMPORTED}experts = {{ doctor = 'doctor.csv' }}\n{extra}"
    return write_study(tmp_path, toml, doctor_csv="source,target\na,b\n", **files)


def test_a_weight_typed_as_the_threshold_is_not_above_it(tmp_path):
    study = five_patients(tmp_path, "thresholds = [0.0999999, 0.1]")
    run(study)
    assert rows(study, "SELECT n_edges, e FROM evaluation ORDER BY threshold") == [(2, 1.0), (0, None)]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = five_patients(tmp_path_factory.mktemp("finished"))
    run(study)
    return study


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("triplets.csv", "s1,p1,a,b,0.1", "s1,p1,a,b,NaN", r"triplets\.csv.*row 7.*finite"),
        ("triplets.csv", "s1,p1,a,b,0.1", "s1,p1,a,b,-0.1", r"triplets\.csv.*row 7.*negative"),
        ("triplets.csv", "s1,p1,a,b,0.1", "s1,p1,a,b,1e300", r"triplets\.csv.*row 7.*too large"),
        ("triplets.csv", "s1,p1,a,b,0.1", "s1,,a,b,0.1", r"triplets\.csv.*row 7.*pathway_id"),
        ("triplets.csv", "s1,p1,a,b,0.1", "s1,p9,a,b,0.1", r"triplets\.csv.*row 7.*another pathway"),
        ("triplets.csv", "weight", "w", r"triplets\.csv.*weight"),
        ("gradients.csv", "s4,p4,b,1.0", "s4,p4,b,inf", r"gradients\.csv.*row 11.*finite"),
        ("doctor.csv", "target", "tagret", r"doctor\.csv.*target"),
        ("study.toml", "doctor.csv", "missing.csv", r"missing\.csv"),
        ("study.toml", "gradients.csv", "missing.csv", r"missing\.csv.*audits\.imported\.gradients"),
    ],
)
def test_bad_input_is_named_and_leaves_earlier_results(finished, tmp_path, name, old, new, message):
    folder = shutil.copytree(finished.parent, tmp_path / "copy")
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    with pytest.raises(attendb.InputError, match=f"(?s){message}"):
        run(folder / "study.toml")
    for view in ("attention_triplets", "global_attention", "evaluation", "results"):
        assert rows(folder / "study.toml", f"FROM {view} ORDER BY ALL") == rows(
            finished, f"FROM {view} ORDER BY ALL"
        )
