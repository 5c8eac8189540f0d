"""Writing the demo's files."""

from pathlib import Path

from attendb.errors import InputError
from attendb.etl.demo.cohort import synthetic_reference, synthetic_visits
from attendb.etl.study.starter import make_folder, template

PATIENTS = 4000


def write_demo(folder: Path) -> Path:
    """Write the study and its data, and return the study's path. An earlier demo there is kept as it is."""
    study = folder / "study.toml"
    text = template("demo.toml")
    if study.exists():
        if study.read_bytes().splitlines()[:1] != text.encode().splitlines()[:1]:
            raise InputError(f"{study} exists and is not the demo's. Choose another folder.")
    elif (folder / "warehouse.duckdb").exists():
        raise InputError(f"{folder} holds a warehouse that is not the demo's. Choose another folder.")
    files = {
        "study.toml": text,
        "synthetic_visits.csv": synthetic_visits(PATIENTS, seed=0).write_csv(),
        "synthetic_reference_a.csv": synthetic_reference(found=0.9, invented=0.01, seed=1).write_csv(),
        "synthetic_reference_b.csv": synthetic_reference(found=0.7, invented=0.03, seed=2).write_csv(),
    }
    make_folder(folder)
    for name, content in files.items():
        if not (folder / name).exists():
            (folder / name).write_text(content, encoding="utf-8")
    return study
