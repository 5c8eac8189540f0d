import copy
import json
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from attendb.errors import InputError, StudyError
from attendb.models.attention.batches import predict_logits
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.huggingface.classifier import Classifier, encode_text
from attendb.models.huggingface.loading import load_classifier
from attendb.models.quiet import quiet
from reference.attention import read, run_classifier
from support.attention import ALL_LENSES, rows_of
from support.classifiers import TEXTS, byte_pairs, save_classifier, tiny_classifier, word_pieces

TUNED = ["bert", "distilbert", "roberta", "gpt2", "albert", "modernbert", "llama"]
EAGER = ["mpnet", "deberta-v2", "convbert"]


def assert_equals_direct(model, network, tokenizer, settings):
    """Every other text is given the label that the model rejects."""
    plain = copy.deepcopy(network).eval()
    plain.set_attn_implementation("eager")
    pieces = [tokenizer(text) for text in TEXTS]
    passes = [run_classifier(plain, own["input_ids"]) for own in pieces]
    targets = [[(int(done.logits.argmax()) + index) % 2] for index, done in enumerate(passes)]
    sequences = [model.encode(text) for text in TEXTS]
    captured = capture(model, sequences, targets, settings)
    logits = torch.cat([done.logits for done in passes]).detach()
    assert torch.allclose(predict_logits(model, sequences), logits, atol=1e-5)
    assert captured.sequences.correct.tolist() == [True, False] * 3
    for index in range(0, len(TEXTS), 2):
        units = {}
        for position, word in enumerate(pieces[index].word_ids()):
            if word is not None:
                units.setdefault(word if model.unit == "word" else position, []).append(position)
        causal = network.config.model_type in ("gpt2", "llama")
        gradients, weights = read(passes[index], list(units.values()), targets[index][0], causal)
        assert rows_of(captured, index)[0] == pytest.approx(gradients, abs=1e-5, rel=1e-5)
        for lens in [None, *captured.triplets.lenses]:
            expected = weights[lens or f"layer {model.n_layers - 1}"]
            assert rows_of(captured, index, lens)[1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("unit", ["word", "token"])
@pytest.mark.parametrize("family", TUNED + EAGER)
def test_equals_a_direct_computation(family, unit):
    network, tokenizer = tiny_classifier(family)
    model = Classifier(network, tokenizer, unit)
    assert model.fast == (family in TUNED)
    assert model.ignores_padding == (family != "convbert")
    assert_equals_direct(model, network, tokenizer, CaptureSettings(top_k=1, batch_size=1))
    lenses = ALL_LENSES if unit == "word" else ()
    assert_equals_direct(model, network, tokenizer, CaptureSettings(top_k=1, batch_size=32, lenses=lenses))


def test_the_real_sst2_model_equals_a_direct_computation():
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    try:
        network = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    model = load_classifier(name)
    assert model.fast
    assert_equals_direct(model, network, model.tokenizer, CaptureSettings(top_k=1))


def test_the_callers_model_is_left_as_it_was():
    network, tokenizer = tiny_classifier("gpt2")
    model = Classifier(network, tokenizer)
    settings = CaptureSettings(lenses=["untrained"])
    triplets = capture(model, [model.encode(TEXTS[0])], [[0]], settings).triplets
    assert not np.allclose(triplets.weight, triplets.lenses["untrained"])
    assert (triplets.target <= triplets.source).all()
    assert network.training
    assert (network.config._attn_implementation, network.config.pad_token_id) == ("sdpa", None)
    assert all(parameter.requires_grad for parameter in network.parameters())


@pytest.mark.parametrize(("family", "limit"), [("bert", 64), ("roberta", 62), ("gpt2", 64)])
def test_long_and_empty_texts(family, limit):
    model = Classifier(*tiny_classifier(family))
    long, empty = model.encode("pain " * 100), model.encode("")
    assert (len(long), long.truncated, empty.truncated) == (limit, True, False)
    assert set(capture(model, [long, empty], [[0], [0]], CaptureSettings()).units.sequence) == {0}
    with pytest.raises(StudyError, match=f"reads at most {limit}"):
        Classifier(*tiny_classifier(family), max_tokens=limit + 1)


def test_words_and_pieces():
    def tokens(tokenizer, text, unit="word", limit=50):
        encoded = encode_text(tokenizer, text, unit, limit)
        return encoded.tokens, encoded.truncated

    assert tokens(word_pieces(), "No Headaches ☃ [SEP]") == (["no", "headaches", "[", "sep", "]"], False)
    assert tokens(word_pieces(), "No Headaches", "token", limit=5) == (["no", "head", "##aches"], False)
    assert tokens(word_pieces(), "No Headaches", "token", limit=4) == (["no", "head"], True)
    pairs = byte_pairs(transformers.GPT2Tokenizer)
    assert tokens(pairs, "pain  Naïve\npain ☃")[0] == ["pain", "Naïve", "pain", "☃"]
    pairs.backend_tokenizer.pre_tokenizer.use_regex = False  # the whole text is now one word to it
    assert tokens(pairs, "no pain at all")[0] == ["no", "pain", "at", "all"]


def test_loads_a_folder(tmp_path):
    model = load_classifier(str(save_classifier(tmp_path, "roberta")))
    assert model.labels == ["NEGATIVE", "POSITIVE"]
    assert_equals_direct(model, *tiny_classifier("roberta"), CaptureSettings(top_k=1))


@pytest.mark.parametrize(
    ("family", "message"), [("fnet", "one square attention"), ("bart", "encoder-decoder")]
)
def test_architectures_that_do_not_fit_are_refused(family, message):
    with pytest.raises(InputError, match=message):
        Classifier(*tiny_classifier(family))


def without_head(folder):
    tiny_classifier("bert")[0].bert.save_pretrained(folder)


def without_tokenizer(folder):
    (folder / "tokenizer.json").unlink()


def with_one_label(folder):
    save_classifier(folder, id2label={0: "score"})


def with_damaged_weights(folder):
    (folder / "model.safetensors").write_bytes(b"cut short")


def with_its_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (without_head, "no weights for classifier.bias"),
        (without_tokenizer, "save the tokenizer beside the model"),
        (with_one_label, "at least two labels"),
        (with_damaged_weights, "could not be loaded"),
        (with_its_own_code, "never runs"),
    ],
)
def test_refusals(tmp_path, change, message):
    change(save_classifier(tmp_path))
    with pytest.raises(InputError, match=message):
        load_classifier(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_a_text_is_read_as_far_as_the_model_can():
    model = Classifier(*tiny_classifier("bert", max_position_embeddings=700))
    assert [model.encode("pain " * n).truncated for n in (698, 699)] == [False, True]


def test_bigbird_as_it_is_configured_by_default():
    network, tokenizer = tiny_classifier("big_bird", max_position_embeddings=4096)
    model = Classifier(network, tokenizer)
    assert (network.config.attention_type, model.max_tokens) == ("block_sparse", 704)
    pieces = tokenizer(TEXTS[0], return_tensors="pt")
    torch.testing.assert_close(
        predict_logits(model, [model.encode(TEXTS[0])]), network.eval()(**pieces).logits
    )


def test_a_local_gpt_neo_asks_nothing_of_the_hub(tmp_path):
    with quiet():
        save_classifier(tmp_path, "gpt_neo")
    script = f"""
import kernels, sys
kernels.get_kernel = lambda *_, **__: sys.exit("asked for a kernel")
from attendb.models.huggingface.loading import load_classifier
load_classifier({str(tmp_path)!r})"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
