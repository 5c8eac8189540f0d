import pytest

import attendb
from attendb.etl.pipeline.study import load_study

BASE = """
[datasets.stays]
format = "visits"
path = "visits.csv"

[models.next_visit]
kind = "behrt"
dataset = "stays"

[audits.first]
model = "next_visit"
targets = ["I10"]
"""


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    return load_study(tmp_path / "study.toml")


def test_defaults_and_paths(tmp_path):
    study = load(tmp_path, BASE)
    audit, model = study.audits["first"], study.models["next_visit"]
    assert (study.warehouse, study.datasets["stays"].path) == (
        tmp_path / "warehouse.duckdb",
        tmp_path / "visits.csv",
    )
    assert (study.seed, model.preset, model.split.train, model.split.dev) == (0, "small", 0.7, 0.1)
    assert (audit.split, audit.layer, audit.min_pathways, audit.important) == ("test", None, 5, 10)
    assert study.dataset_of(audit) == "stays"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_editors(tmp_path, encoding):
    assert load(tmp_path, BASE.replace("\n", "\r\n"), encoding) == load(tmp_path, BASE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "min_pathway = 3", "audits.first: unknown key `min_pathway`. Did you mean `min_pathways`?"),
        ("sed = 1\n" + BASE, "unknown key `sed`. Did you mean `seed`?"),
        (BASE.replace("[audits.", "[audit."), "Did you mean `audits`?"),
        (BASE.replace("path =", "pth ="), "datasets.stays: unknown key `pth`. Did you mean `path`?"),
        (
            BASE.replace('"behrt"', '"bhert"'),
            "models.next_visit: unknown kind `bhert`. Did you mean `behrt`?",
        ),
        (BASE.replace('format = "visits"', ""), "datasets.stays: add the key `format`"),
        (BASE.replace('dataset = "stays"', ""), "models.next_visit: add the key `dataset`"),
        (
            BASE.replace('model = "next_visit"', 'model = "next"'),
            "audits.first.model: the study has nothing named",
        ),
        (BASE.replace('targets = ["I10"]', ""), "audits.first: add the codes to predict"),
        (BASE.replace('["I10"]', '"I10"'), "audits.first.targets: should be a valid list"),
        (BASE + "important = 0", "audits.first.important: should be greater than or equal to 1"),
        (BASE + "thresholds = [0.1, nan]", "audits.first.thresholds[1]: should be a finite number"),
        (BASE + 'triplets = "t.csv"', "give either `model`, or `triplets` and `gradients`"),
        ('[audits.a]\ntriplets = "t.csv"', "give both"),
        ('[audits.a]\ntriplets = "t"\ngradients = "g"\nlayer = 0', "`layer` applies to a model"),
        (
            BASE.replace("kind =", "split = { train = 0.9 }\nkind ="),
            "models.next_visit.split: train, dev and test add",
        ),
        (BASE.replace('"visits"', '"text"'), "a behrt model reads visits, but `stays` holds text"),
        ('memory_limit = "lots"', "such as `512MB`"),
        ('warehouse = "C:\\Users\\w.duckdb"', "'single quotes'"),
        (BASE + "resamples = 1000000000", "audits.first.resamples: should be less than or equal to 10000"),
        (
            BASE.replace("kind =", "epochs = 1000000000\nkind ="),
            "epochs: should be less than or equal to 10000",
        ),
        pytest.param(
            BASE + f"thresholds = {[0.5] * 1001}", "thresholds: List should have at most 1000", id="long"
        ),
        pytest.param("a = " + "[" * 5000 + "]" * 5000, "over 100 deep, the limit", id="lists"),
        pytest.param("a = " + "{ b = " * 5000, "over 100 deep, the limit", id="tables"),
        pytest.param("a" + ".a" * 100_000 + " = 1", "over 100 deep, the limit", id="keys"),
        ("[audits", "not valid TOML"),
    ],
)
def test_a_mistake_names_its_key_and_cure(tmp_path, text, message):
    with pytest.raises(attendb.StudyError) as refusal:
        load(tmp_path, text)
    assert message in str(refusal.value)
    assert "study.toml" in str(refusal.value)


def test_init_writes_a_valid_study_and_never_overwrites(tmp_path):
    path = attendb.init(tmp_path / "new")
    assert list(load_study(path).audits) == ["hypertension"]
    path.write_text("seed = 3")
    with pytest.raises(attendb.InputError, match="exists already"):
        attendb.init(tmp_path / "new")
    assert path.read_text() == "seed = 3"


def test_the_starters_commented_keys_are_real(tmp_path):
    lines = attendb.init(tmp_path).read_text().splitlines()
    settings = [
        line[2:] if line.startswith("# ") and (" = " in line or line.endswith("]")) else line
        for line in lines
    ]
    study = load(tmp_path, "\n".join(settings))
    assert study.release is not None
    assert study.audits["hypertension"].experts
