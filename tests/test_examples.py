from pathlib import Path

import pytest

from attendb.etl.pipeline.project import Project
from attendb.etl.pipeline.study import load_study
from support.studies import rows, run, write_study

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    "path", sorted(EXAMPLES.glob("*/*.toml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_each_example_is_a_valid_study(path):
    study = load_study(path)
    assert study.datasets
    assert study.models


def test_the_mimic_demo_yields_triplets_and_says_that_it_is_too_small(shared_data, tmp_path):
    toml = (
        (EXAMPLES / "mimic-demo" / "study.toml").read_text().replace("../../../shared/data", str(shared_data))
    )
    study = write_study(tmp_path, toml)
    run(study)
    assert rows(
        study, "SELECT count(DISTINCT patient_id), count(DISTINCT (patient_id, visit_index)) FROM visits"
    ) == [(100, 275)]
    assert rows(study, "FROM attention_triplets LIMIT 1")
    assert "too small to learn from" in Project.open(study).findings()
