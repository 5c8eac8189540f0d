import pickle
from pathlib import Path

import pytest
import torch

from attendb.errors import InputError
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.behrt.checkpoint import load_behrt
from attendb.models.behrt.upstream import import_behrt
from attendb.models.history import History
from reference.attention import Pass, read
from support.attention import rows_of
from support.upstream_behrt import upstream_files

CODES = ["I10", "E11", "J45", "A09"]


def imported(folder, heads=3):
    import_behrt(folder / "model.bin", folder / "vocab.pkl", heads=heads, folder=folder / "out")
    return load_behrt(folder / "out", "cpu")


@pytest.mark.parametrize(("age_rows", "old_layout"), [(1322, False), (500, True)])
def test_equals_the_upstream_computation(tmp_path, age_rows, old_layout):
    ids, state, bert = upstream_files(tmp_path, CODES, age_rows)
    if old_layout:
        old = {
            f"module.{name}".replace("Norm.weight", "Norm.gamma"): tensor for name, tensor in state.items()
        }
        torch.save(old, tmp_path / "model.bin", _use_new_zipfile_serialization=False)
    model = imported(tmp_path)
    assert model.labels == ["I10", "E11", "J45", "UNK", "A09"]

    def looked_up(table, rows):
        return state[f"bert.embeddings.{table}_embeddings.weight"][rows][None]

    tokens = ["CLS", "J45", "I10", "SEP", "UNK", "SEP", "A09", "SEP"]
    embedded = looked_up("word", [ids[token] for token in tokens]).requires_grad_()
    summed = (
        embedded
        + looked_up("age", [362] * 4 + [375] * 2 + [min(602, age_rows - 1)] * 2)
        + looked_up("posi", [0, 0, 0, 0, 1, 1, 2, 2])
        + looked_up("segment", [0, 0, 0, 0, 1, 1, 0, 0])
    )
    bert.embeddings.position_embeddings.weight.data.zero_()
    bert.embeddings.token_type_embeddings.weight.data.zero_()
    output = bert(inputs_embeds=summed, output_attentions=True)
    logits = output.pooler_output @ state["classifier.weight"].T + state["classifier.bias"]
    gradients, weights = read(Pass(embedded, logits, output.attentions), [[1], [2], [6]], 4)

    history = History([["J45", "I10"], ["Z99"], ["A09"]], [10960, 11360, 18270])
    captured = capture(model, [model.encode(history)], [[4]], CaptureSettings(top_k=5))
    assert captured.sequences.probability[0] == pytest.approx(logits[0, 4].sigmoid().item(), abs=1e-5)
    assert rows_of(captured, 0)[0] == pytest.approx(gradients, abs=1e-5)
    assert rows_of(captured, 0)[1] == pytest.approx(weights["layer 1"], abs=1e-5)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("name", ["model.bin", "vocab.pkl"])
def test_code_in_a_file_is_not_run(tmp_path, name):
    upstream_files(tmp_path, CODES)
    content = {"token2idx": Touches(tmp_path / "ran")}
    if name == "model.bin":
        torch.save(content, tmp_path / name)
    else:
        (tmp_path / name).write_bytes(pickle.dumps(content))
    with pytest.raises(InputError, match=f"{name}.*runs no code"):
        imported(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("dropped", "message"),
    [
        ("classifier.weight", "fine-tuned on next visits"),
        ("bert.embeddings.age_embeddings.weight", "lacks 'embeddings.age_embeddings.weight'"),
        ("bert.pooler.dense.bias", "pooler.dense.bias"),
    ],
)
def test_missing_weights_are_named(tmp_path, dropped, message):
    _, state, _ = upstream_files(tmp_path, CODES)
    del state[dropped]
    torch.save(state, tmp_path / "model.bin")
    with pytest.raises(InputError, match=message):
        imported(tmp_path)


def test_the_wrong_heads_or_vocabulary_are_refused(tmp_path):
    ids, _, _ = upstream_files(tmp_path, CODES)
    with pytest.raises(InputError, match="5 heads do not divide"):
        imported(tmp_path, heads=5)
    for content, message in [
        ({"token2idx": ids | {"K21": 9}}, "has 9 tokens and 5 labels, but .* gives 10 and 6"),
        ({"token2idx": ids | {"K21": 0}}, "each number once"),
        ({"token2idx": {"CLS": 0}}, "lacks UNK, SEP"),
        (ids, "no dict called token2idx"),
    ]:
        (tmp_path / "vocab.pkl").write_bytes(pickle.dumps(content))
        with pytest.raises(InputError, match=message):
            imported(tmp_path)
