"""An audit of a paper-size BEHRT, from histories to stored triplets and G, against two plain ways to get G.

attendb's time is that of the stages of a real run. The baselines store nothing. The weights are random, which
changes no timing; the target's bias is set so that a quarter of the sequences are correct.
"""

import gc
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import torch
from captum.attr import Saliency

import attendb
from attendb.models.attention.batches import Batch, predict_logits
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.behrt.config import PRESETS
from attendb.models.behrt.network import Behrt
from attendb.models.behrt.vocabulary import Vocabulary
from attendb.models.history import History
from attendb.schema.warehouse import Warehouse

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from reference.attention import PlainBehrt

CONFIG = PRESETS["paper"]
CODES = [f"c{number:04}" for number in range(2052)]
TARGET, TOP_K, MIN_PATHWAYS, BATCH = "target", 2, 5, 32
STUDY = f"""
device = "cpu"
datasets.stays = {{ format = "visits", path = "visits.parquet", codes = "verbatim" }}
models.behrt = {{ kind = "python", dataset = "stays" }}
audits.timed = {{ model = "behrt", targets = ["{TARGET}"], layer = -1, untrained = false, faithfulness = 0 }}
"""

Medians = dict[tuple[str, ...], float]
"""G by (source, target), and the median gradients by (token,)."""


def _histories(count: int) -> list[History]:
    """About 27 tokens each, from codes whose frequencies fall off as those of diagnoses do."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, len(CODES) + 1)
    histories = []
    for visits in 3 + rng.poisson(rng.gamma(3, 3.6 / 3, count)):
        drawn = [rng.choice(len(CODES), size, p=shares / shares.sum()) for size in rng.integers(1, 6, visits)]
        ages = np.cumsum(rng.integers(1, 700, visits)) + rng.integers(7000, 20000)
        histories.append(History([[CODES[i] for i in np.unique(codes)] for codes in drawn], ages.tolist()))
    return histories


def _models(histories: Sequence[History]) -> tuple[Behrt, PlainBehrt]:
    torch.manual_seed(0)
    vocabulary = Vocabulary.of([History([[*CODES, TARGET]], [None])])
    model = Behrt(CONFIG, vocabulary).requires_grad_(False).eval()
    for name, weight in model.named_parameters():
        if name.endswith(("query.weight", "key.weight")):
            weight.data *= 4  # Fresh attention is nearly uniform, which would make agreement easy.
    logits = predict_logits(model, [model.encode(history) for history in histories])
    margins = (logits[:, :-1].topk(TOP_K).values[:, -1] - logits[:, -1]).sort().values
    model.classifier.bias[-1] += margins[len(histories) // 4 - 1 :][:2].mean()
    return model, PlainBehrt(model).requires_grad_(False)


def _loop(model: Behrt, plain: PlainBehrt, histories: Sequence[History]) -> Medians:
    values, pathways = defaultdict(list), defaultdict(set)
    for patient, history in enumerate(histories):
        encoded = model.encode(history)
        done = plain.run(encoded)
        if len(CODES) not in done.logits[0].topk(TOP_K).indices:
            continue
        gradients = torch.autograd.grad(done.logits[0, -1], done.embedded)[0][0].norm(dim=-1).tolist()
        weights = done.attentions[-1][0].mean(0).tolist()
        units = list(zip(encoded.positions.tolist(), encoded.tokens, strict=True))
        for i, source in units:
            values[source,].append(gradients[i])
            pathways[source,].add(patient)
            for j, target in units:
                values[source, target].append(weights[i][j])
                pathways[source, target].add(patient)
    return {key: statistics.median(own) for key, own in values.items() if len(pathways[key]) >= MIN_PATHWAYS}


def _captum(model: Behrt, plain: PlainBehrt, histories: Sequence[History]) -> Medians:
    """One pass over everything finds the correct sequences, and Captum then sees only those."""
    sequences = sorted(map(model.encode, histories), key=len)

    def batches(sequences: list) -> list[tuple[Batch, torch.Tensor, tuple]]:
        padded = (Batch.of(sequences[i : i + BATCH], model.device) for i in range(0, len(sequences), BATCH))
        table = plain.tables.word_embeddings
        return [(x, table(x.inputs["code"]), (x.inputs["age"], x.inputs["visit"], x.mask)) for x in padded]

    correct, triplets, gradients = [], [], []
    with torch.no_grad():
        for number, (batch, embedded, others) in enumerate(batches(sequences)):
            logits, attentions = plain(embedded, *others)
            hit = (logits.topk(TOP_K).indices == len(CODES)).any(1)
            correct += [sequences[number * BATCH + row] for row in hit.nonzero()[:, 0].tolist()]
            codes, real = batch.inputs["code"], (batch.units >= 0) & hit[:, None]
            row, i, j = (real[:, :, None] & real[:, None]).nonzero(as_tuple=True)
            triplets.append(
                (number * BATCH + row, attentions[-1].mean(1)[row, i, j], codes[row, i], codes[row, j])
            )
    saliency = Saliency(lambda *inputs: plain(*inputs)[0])
    for number, (batch, embedded, others) in enumerate(batches(correct)):
        norms = saliency.attribute(embedded.requires_grad_(), len(CODES), False, others).norm(dim=-1)
        row, i = (batch.units >= 0).nonzero(as_tuple=True)
        gradients.append((number * BATCH + row, norms[row, i], batch.inputs["code"][row, i]))

    names, medians = {number: code for code, number in model.vocabulary.codes.items()}, {}
    for parts, keys in ((triplets, ["source", "target"]), (gradients, ["token"])):
        columns = [torch.cat(column).numpy() for column in zip(*parts, strict=True)]
        rows = pl.DataFrame(columns, ["patient", "value", *keys], orient="col")
        kept = (
            rows.group_by(keys)
            .agg(pl.median("value"), pl.n_unique("patient"))
            .filter(pl.col("patient") >= MIN_PATHWAYS)
        )
        medians |= {tuple(names[id_] for id_ in ids): value for *ids, value, _ in kept.iter_rows()}
    return medians


def _prepare(folder: Path, model: Behrt, histories: Sequence[History]) -> None:
    """A study whose dataset and model are loaded, and whose audit has not run."""
    rows = [
        (f"p{patient}", age, code)
        for patient, history in enumerate(histories)
        for codes, age in zip([*history.visits, [TARGET]], [*history.ages, history.ages[-1] + 1], strict=True)
        for code in codes
    ]
    folder.mkdir()
    pl.DataFrame(rows, ["patient_id", "age_days", "code"], orient="row").write_parquet(
        folder / "visits.parquet"
    )
    (folder / "study.toml").write_text(STUDY)
    attendb.run(folder / "study.toml", only="behrt", log="none", objects={"behrt": model})
    with Warehouse(folder / "warehouse.duckdb").write() as con:
        con.execute("DELETE FROM logit_facts")  # the baselines have no stored predictions to start from


def _attendb(prepared: Path, model: Behrt) -> tuple[float, Medians]:
    folder = shutil.copytree(prepared, prepared.with_name("timed"))
    gc.collect()  # as for the baselines: nobody pays for another's garbage
    run = attendb.run(folder / "study.toml", log="none", objects={"behrt": model})
    seconds = sum(step.seconds for step in run.steps if step.stage in ("inference", "graph"))
    warehouse = attendb.connect(folder / "warehouse.duckdb")
    rows = [
        *warehouse.sql("SELECT source, target, weight FROM global_attention").rows(),
        *warehouse.sql("SELECT token, gradient FROM token_importance").rows(),
    ]
    shutil.rmtree(folder)
    return seconds, {tuple(key): value for *key, value in rows}


def _timed(work: Callable[..., Medians], *arguments: object) -> tuple[float, Medians]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def _baseline(work: Callable[..., Medians], *arguments: object) -> tuple[float, Medians]:
    gc.collect()
    return _timed(work, *arguments)


def _best_rate() -> float:
    """Floating-point operations a second: the best single product, over the model's shapes and large ones."""
    rates = []
    for rows, inner, columns in ((1024, 288, 864), (1024, 512, 288), (4096, 288, 864), (2048, 2048, 2048)):
        x, weight = torch.randn(rows, inner), torch.randn(columns, inner)
        for _ in range(8):
            rates.append(2 * rows * inner * columns / _timed(torch.nn.functional.linear, x, weight)[0])
    return max(rates)


def _operations(lengths: np.ndarray, correct: np.ndarray) -> float:
    """Those of the products that attendb's path needs, without padding: less than a plain forward pass has."""
    width = CONFIG.width
    linear = 2 * (4 * width**2 + 2 * width * CONFIG.feed_forward)  # a token, a layer
    attention = 4 * width * lengths**2
    last_layer = linear + 4 * CONFIG.heads * width * lengths + 2 * width * (width + len(CODES))
    forward = (CONFIG.layers - 1) * (linear * lengths + attention) + last_layer
    backward = forward + (CONFIG.layers - 1) * attention
    audited_layer = 4 * width**2 * lengths + attention / 2
    return float(forward.sum() + (backward + audited_layer)[correct].sum())


def measure(quick: bool) -> dict[str, float]:
    histories = _histories(120 if quick else 2000)
    model, plain = _models(histories)
    timings = []
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch) / "prepared"
        _prepare(prepared, model, histories)
        for _ in range(1 if quick else 3):  # in turns, so that all three meet the same load
            runs = [
                _attendb(prepared, model),
                *(_baseline(x, model, plain, histories) for x in (_loop, _captum)),
            ]
            seconds, (found, *expected) = zip(*runs, strict=True)
            for medians in expected:
                assert found and found.keys() == medians.keys()
                np.testing.assert_allclose(
                    [medians[key] for key in found], [*found.values()], atol=1e-5, rtol=0
                )
            timings.append(seconds)
    ours, loop, captum = np.median(timings, 0).tolist()

    sequences, targets = [model.encode(x) for x in histories], [[len(CODES)]] * len(histories)
    every = CaptureSettings(top_k=len(model.labels))
    exact, rough = (
        capture(model, sequences[:32], targets[:32], replace(every, precision=x))
        for x in ("float32", "bfloat16")
    )
    lengths = np.array([len(sequence) for sequence in sequences])
    correct = (predict_logits(model, sequences).topk(TOP_K).indices == len(CODES)).any(1).numpy()
    limit = _operations(lengths, correct) / _best_rate()
    return {
        "audit_vs_loop": loop / ours,
        "audit_vs_captum": captum / ours,
        "audit_of_limit": limit / ours,
        "audit_seconds": ours,
        "audit_loop_seconds": loop,
        "audit_captum_seconds": captum,
        "audit_limit_seconds": limit,
        "audit_mean_tokens": float(lengths.mean()),
        "audit_share_correct": float(correct.mean()),
        "bfloat16_weight_error": float(np.abs(rough.triplets.weight - exact.triplets.weight).max()),
        "bfloat16_gradient_relative_error": float(
            np.abs(rough.units.gradient / exact.units.gradient - 1).max()
        ),
    }


if __name__ == "__main__":
    print(json.dumps(measure(quick="--quick" in sys.argv)))
