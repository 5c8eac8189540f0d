import dataclasses

import numpy as np
import pytest
import torch
import transformers
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel

from attendb.errors import StudyError
from attendb.models.mirim.config import ModuleConfig
from attendb.models.mirim.document import Document
from attendb.models.mirim.encoder import FrozenEncoder
from attendb.models.mirim.inference import runs
from attendb.models.mirim.modules import Control, Encoder, Morphology, Runtime
from attendb.models.mirim.plugin import plugin_features
from attendb.models.mirim.skipgram import skipgram
from attendb.models.progress import silent
from reference.mirim import run_model
from support.mirim import MODULES, invented_documents, random_model

TINY = "google/bert_uncased_L-2_H-128_A-2"
CPU = torch.device("cpu")
TEXTS = [["Alpha", "fetoprotein", "levels"], ["p53"], [], ["\u200b", "binds"], ["p53"]]


@pytest.fixture(scope="module")
def plain_vectors():
    tokenizer, network = AutoTokenizer.from_pretrained(TINY), AutoModel.from_pretrained(TINY)

    def vectors(words, layer=-1):
        encoded = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        states = network(**encoded, output_hidden_states=True).hidden_states[layer][0].detach()
        owners = np.array(encoded.word_ids())
        return np.stack([states[owners == word].mean(0).nan_to_num() for word in range(len(words))])

    return vectors


def test_a_words_vector_is_the_mean_of_its_pieces(plain_vectors):
    for words, found in zip(TEXTS, FrozenEncoder(TINY, None, CPU).vectors(TEXTS, silent), strict=True):
        np.testing.assert_allclose(found, plain_vectors(words) if words else np.empty((0, 128)), atol=1e-4)


def test_the_mean_of_all_layers_and_the_last_layer_are_cached_apart(plain_vectors, tmp_path):
    layers = [plain_vectors(TEXTS[0], layer) for layer in range(3)]
    for kind, wanted in (("encoder", layers[-1]), ("all layers", np.mean(layers, 0))):
        module = Encoder(ModuleConfig("word", kind, TINY), {"size": 128}, Runtime(CPU, tmp_path))
        np.testing.assert_allclose(module.rows([Document(TEXTS[0], [])])[0], wanted, atol=1e-4)


def test_a_long_text_is_read_in_overlapping_windows(plain_vectors):
    words = np.random.default_rng(0).choice(["the", "cell", "was", "in", "blood"], 700).tolist()
    (found,) = FrozenEncoder(TINY, None, CPU).vectors([words], silent)
    first, last = plain_vectors(words[:510]), plain_vectors(words[190:])
    np.testing.assert_allclose(
        found, np.vstack([first[:190], (first[190:] + last[:320]) / 2, last[320:]]), atol=1e-4
    )


def test_each_text_is_encoded_once_and_a_damaged_shard_again(tmp_path):
    def encode(texts):
        totals = []
        vectors = FrozenEncoder(TINY, tmp_path / "cache", CPU).vectors(
            texts, lambda *report: totals.append(report[2])
        )
        return np.concatenate(vectors), sum(totals)

    fresh, encoded = encode(TEXTS)
    assert encoded == 4
    cached, encoded = encode([*TEXTS, ["new"]])
    assert encoded == 1
    np.testing.assert_array_equal(cached[:-1], fresh)
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "cache").rglob("*"))
    for shard in tmp_path.rglob("*.npy"):
        shard.write_bytes(shard.read_bytes()[:200])
    assert encode(TEXTS)[1] == 4


def test_a_cased_folder_keeps_its_case_and_new_weights_miss_the_cache(tmp_path):
    def vectors_of_new_weights():
        config = BertConfig(vocab_size=7, hidden_size=8, num_hidden_layers=1, num_attention_heads=1)
        BertModel(config).save_pretrained(tmp_path / "encoder")
        (tmp_path / "encoder/vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe\nThe\n")
        return FrozenEncoder(str(tmp_path / "encoder"), tmp_path / "cache", CPU).vectors(
            [["The"], ["the"]], silent
        )

    upper, lower = vectors_of_new_weights()
    assert not np.allclose(upper, lower)
    assert not np.allclose(upper, vectors_of_new_weights()[0])


def test_an_encoder_that_cannot_be_loaded_is_named(tmp_path):
    with pytest.raises(StudyError, match=r"encoder '.*nowhere' could not be downloaded or loaded"):
        random_model("tagging", (ModuleConfig("word", "encoder", str(tmp_path / "nowhere")),), k=1)


def test_an_encoder_with_weights_missing_is_refused(tmp_path):
    AutoTokenizer.from_pretrained(TINY).save_pretrained(tmp_path)
    AutoModel.from_pretrained(TINY).save_pretrained(tmp_path)
    BertConfig.from_pretrained(TINY, num_hidden_layers=3).save_pretrained(tmp_path)
    with pytest.raises(StudyError, match=r"no weights for encoder\.layer\.2"):
        FrozenEncoder(str(tmp_path), None, CPU).vectors(TEXTS, silent)


def test_skipgram_places_tags_of_like_contexts_together():
    torch.manual_seed(0)
    sequences = [np.array(tags) for tags in ([0, 1, 2], [0, 3, 2], [4, 5, 6], [4, 7, 6])]
    vectors = torch.nn.functional.normalize(skipgram(sequences * 10, 8, 32))
    nearest = (vectors @ vectors.T).fill_diagonal_(-1).argmax(1)
    assert nearest[[1, 3, 5, 7]].tolist() == [3, 1, 7, 5]


def test_morphology_reads_the_middle_of_a_long_name_unless_its_checkpoint_did_not():
    names = ["dimethylaminoethylchlorphenamide", "dimethylaminobutylchlorphenamide"]
    for length, differ in ((Morphology.LENGTH, True), (None, False)):
        module = Morphology(MODULES[2], length, Runtime(CPU))
        one, other, _ = module(*module.rows([Document([*names, "x" * 500], [])]))
        assert torch.equal(one, other) != differ
        torch.testing.assert_close(one, module(*module.rows([Document(names[:1], [])]))[0])


def test_the_control_lists_a_twentieth_of_the_words_and_others_for_each_seed():
    words = Document([f"word{n}" for n in range(4000)], [])
    one, other = (Control(MODULES[1], salt, Runtime(CPU)).rows([words])[0] for salt in (1, 2))
    assert 160 < one.sum() < 240 and (one & other).sum() < 30


@pytest.mark.parametrize("kind", ["Bart", "T5", "T5Encoder"])
def test_a_model_with_a_decoder_gives_its_encoders_states(tmp_path, kind):
    pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "no", "pain"]
    transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(tmp_path)
    layers = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    config = (
        transformers.BartConfig(vocab_size=8, d_model=16, pad_token_id=0, **layers)
        if kind == "Bart"
        else transformers.T5Config(vocab_size=8, d_model=16, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    )
    network, ids = getattr(transformers, f"{kind}Model")(config).eval(), torch.tensor([[1, 5, 6, 2]])
    network.save_pretrained(tmp_path)

    def assert_gives(part, facts):
        module = Encoder(
            ModuleConfig("word", "encoder", str(tmp_path)), facts, Runtime(CPU, tmp_path.parent / kind)
        )
        (found,) = module.rows([Document(["no", "pain"], [])])
        np.testing.assert_allclose(found, part(ids).last_hidden_state[0, 1:3].detach(), atol=1e-5)

    assert_gives(network.encoder, {"size": 16})
    if kind == "Bart":  # as a checkpoint was stored that had learned from the decoder
        assert_gives(network, 16)


def test_bertweet_gives_a_vector_for_each_word_of_a_text_longer_than_its_positions(tmp_path):
    (tmp_path / "vocab.txt").write_text("no 1\nn@@ 1\no@@ 1\nw 1\n")
    (tmp_path / "bpe.codes").write_text("n o</w> 1\n")
    tokenizer = transformers.BertweetTokenizer(str(tmp_path / "vocab.txt"), str(tmp_path / "bpe.codes"))
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.RobertaConfig(vocab_size=16, max_position_embeddings=12, **sizes)
    network = transformers.RobertaModel(config).eval()
    for part in (tokenizer, network):
        part.save_pretrained(tmp_path / "model")
    short, long = FrozenEncoder(str(tmp_path / "model"), None, CPU).vectors(
        [["now", "no"], ["no"] * 30], silent
    )
    states = (
        network(**AutoTokenizer.from_pretrained(tmp_path / "model")("now no", return_tensors="pt"))
        .last_hidden_state[0]
        .detach()
    )
    np.testing.assert_allclose(short, [states[1:4].mean(0), states[4:-1].mean(0)], atol=1e-5)
    assert long.shape == (30, 8) and long.any(1).all()


def plugin(folder, body):
    (folder / "shape.py").write_text(f"def features(document):\n    return {body}\n")
    return ModuleConfig("shape", "custom", f"{folder / 'shape.py'}:features")


def test_an_encoder_and_a_plugin_run_as_modules(tmp_path):
    shape = plugin(tmp_path, "[len(token) for token in document.tokens]")
    model = random_model("classification", (ModuleConfig("word", "encoder", TINY), shape, MODULES[1]))
    (document,) = invented_documents(1)
    (run,) = runs(model, model.examples([document, dataclasses.replace(document, tokens=[], hits={})]))
    torch.testing.assert_close(run.scores[0], run_model(model, document)[0], atol=1e-4, rtol=1e-4)
    assert model.examples([document])[0].rows[1].tolist() == [[len(token)] for token in document.tokens]


def test_a_plugin_cannot_read_the_answers(tmp_path):
    peek = plugin(tmp_path, "[[bool(document.label), len(document.spans)] for _ in document.tokens]")
    assert not np.concatenate(plugin_features(peek, invented_documents(20))).any()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[[1.0]]", r"returned shape \(1, 1\)"),
        ("[float('nan')] * len(document.tokens)", "NaN or infinity"),
        ("document.tokens", r"did not return an array of numbers \(ValueError\)"),
        ("(", "could not be loaded"),
    ],
)
def test_a_faulty_plugin_is_named_without_quoting_the_text(tmp_path, body, message):
    (document,) = invented_documents(1)
    with pytest.raises(StudyError, match=message) as raised:
        plugin_features(plugin(tmp_path, body), [document])
    assert repr(document.tokens[0]) not in str(raised.value)
