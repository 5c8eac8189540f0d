"""Tiny Hugging Face classifiers with real tokenizers, made on the spot."""

import string

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from support.attention import sharpen

TEXTS = [
    "The headaches were awful, and I gained weight.",
    "No pain.",
    "Sleeping better; no headaches now",
    "pain pain pain",
    "I felt dizzy for 3 weeks and the pain was awful.",
    "Fine",
]
WORDS = ["the", "pain", "head", "no", "and", "sleep", "awful"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
FAMILIES = {
    "bert": SIZES,
    "distilbert": {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 24},
    "roberta": SIZES,
    "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2, "bos_token_id": 2, "eos_token_id": 2},
    "albert": SIZES | {"embedding_size": 8},
    "llama": SIZES | {"num_key_value_heads": 1},
    "modernbert": SIZES | {"local_attention": 8, "pad_token_id": 0},
    "deberta-v2": SIZES | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "bart": {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1},
    "mpnet": SIZES,
    "convbert": SIZES | {"embedding_size": 16},
    "fnet": SIZES,
    "big_bird": SIZES | {"sep_token_id": 3},
    "gpt_neo": {
        "hidden_size": 16,
        "num_layers": 2,
        "num_heads": 2,
        "attention_types": [[["global", "local"], 1]],
    },
}


def word_pieces():
    letters = list(string.ascii_lowercase + string.digits + ".,;[]")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, "##aches", *letters]
    pieces += [f"##{letter}" for letter in letters]
    return transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})


def byte_pairs(kind):
    merges = [("Ġ", "p"), ("a", "i"), ("ai", "n"), ("Ġp", "ain"), ("h", "e"), ("Ġ", "a"), ("Ġ", "w")]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet()), *map("".join, merges)]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    return kind(vocab=vocabulary, merges=merges, unk_token="<unk>", bos_token="<s>", eos_token="</s>")


def tiny_classifier(family, **settings):
    """(network in training mode with the default attention, tokenizer)."""
    if family in ("gpt2", "llama"):
        tokenizer = byte_pairs(transformers.GPT2Tokenizer)
    elif family in ("roberta", "mpnet"):
        tokenizer = byte_pairs(transformers.RobertaTokenizer)
    else:
        tokenizer = word_pieces()
    shared = {"vocab_size": len(tokenizer), "max_position_embeddings": 64}
    labels = {"id2label": {0: "NEGATIVE", 1: "POSITIVE"}}
    config = transformers.AutoConfig.for_model(family, **FAMILIES[family] | shared | labels | settings)
    torch.manual_seed(0)
    return sharpen(transformers.AutoModelForSequenceClassification.from_config(config), 0.15), tokenizer


def save_classifier(folder, family="bert", **settings):
    for part in tiny_classifier(family, **settings):
        part.save_pretrained(folder)
    return folder
