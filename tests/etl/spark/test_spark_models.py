"""Models and chunks on their way between processes. These need no cluster."""

import pickle
import re
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import attendb
from attendb.etl.inference.inferrer import Inferrer
from attendb.etl.spark.inference import pack
from attendb.etl.tasks.cases import Case
from attendb.models.history import History
from attendb.models.huggingface.classifier import Classifier
from support.classifiers import TEXTS, tiny_classifier

pytest.importorskip("pyspark")

EXECUTOR = """
import pathlib, pickle, sys
from attendb.etl.spark.inference import unpack

class Broadcast:
    pass

for folder, value, cases in pickle.load(sys.stdin.buffer):
    packed = Broadcast()
    packed.value = value
    [chunk] = unpack(packed, "cpu").chunks(cases)
    for table, rows in chunk.items():
        rows.write_parquet(folder / table)
"""


def audit_of(model, inputs, lenses=()):
    labels = {label: index for index, label in enumerate(model.labels)}
    cases = [
        Case(f"s{i}", "p", "content", item, [label]) for i, item in enumerate(inputs) for label in labels
    ]
    return Inferrer(model, labels, {"top_k": 1, "lenses": list(lenses)}, wanted={"s0"}), cases


def own_model(folder):
    """The manual's example, from a file that no other process could import."""
    manual = (Path(attendb.__file__).parent / "docs/models.md").read_text(encoding="utf-8")
    (folder / "mine.py").write_text(re.search(r"```python\n(import numpy.*?)```", manual, re.S)[1])
    return runpy.run_path(str(folder / "mine.py"))["OneLayer"](["a", "b", "c"])


def assert_same_chunk(folder, expected):
    for table, rows in expected.items():
        assert_frame_equal(pl.read_parquet(folder / table), rows, abs_tol=1e-6)


def test_models_give_the_same_chunks_in_a_fresh_process(tmp_path):
    audits = {
        "bert": audit_of(Classifier(*tiny_classifier("bert")), TEXTS, ["heads", "untrained"]),
        "gpt2": audit_of(Classifier(*tiny_classifier("gpt2")), TEXTS),
        "own": audit_of(own_model(tmp_path), [History([["a", "b"], ["a"]], [1, 2])]),
    }
    for name in audits:
        (tmp_path / name).mkdir()
    work = [(tmp_path / name, pack(inferrer), cases) for name, (inferrer, cases) in audits.items()]
    subprocess.run([sys.executable, "-c", EXECUTOR], input=pickle.dumps(work), check=True)
    for name, (inferrer, cases) in audits.items():
        [expected] = inferrer.chunks(cases)
        assert 0 < expected["sequences"]["correct"].sum() < len(cases)
        assert_same_chunk(tmp_path / name, expected)


def test_a_chunk_with_nothing_correct_survives_as_a_part(tmp_path):
    inferrer, _ = audit_of(own_model(tmp_path), [])
    [chunk] = inferrer.chunks([Case("s", "p", "content", History([["a"]], [1]), ["unknown"])])
    assert not chunk["sequences"]["correct"].any()
    for table, rows in chunk.items():
        rows.write_parquet(tmp_path / table)
    assert_same_chunk(tmp_path, chunk)


def test_a_model_that_cannot_travel_is_refused(tmp_path):
    model = own_model(tmp_path)
    model.lock = threading.Lock()
    with pytest.raises(attendb.InputError, match="Make it picklable"):
        pack(audit_of(model, [])[0])
