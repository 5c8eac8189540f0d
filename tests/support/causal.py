"""Small causal models over codes, with random weights, in the forms in which people save them."""

import torch
import transformers

from support.attention import sharpen
from support.classifiers import FAMILIES

NAMES = ["Padding", "No event", "Female", "Male", "BMI_low", "A00 (cholera)", "E11 (diabetes, type 2)"]
NAMES += ["I10 (essential (primary) hypertension)", "O01 (hydatidiform mole)", "O01 (mole, again)", "Death"]
TOKENS = [
    "Padding",
    "No event",
    "Female",
    "Male",
    "BMI_low",
    "A00",
    "E11",
    "I10",
    "O01",
    "O01 (mole, again)",
    "Death",
]
VOCABULARY = {token: n for n, token in enumerate(["[PAD]", "[BOS]", "SEX//F", "SEX//M", "GAP", *"TABCDE"])}


def delphi_checkpoint(bias=False, prefix=""):
    draw, width = torch.Generator().manual_seed(0), 12
    shapes = {"wte": (len(NAMES), width), "wae.linear": (width, width), "ln_f": (width,)}
    block = {
        "ln_1": (width,),
        "ln_2": (width,),
        "attn.c_attn": (3 * width, width),
        "attn.c_proj": (width, width),
    }
    block |= {"mlp.c_fc": (4 * width, width), "mlp.c_proj": (width, 4 * width)}
    shapes |= {f"h.{layer}.{name}": shape for layer in range(2) for name, shape in block.items()}
    state = {
        f"{name}.weight": 0.3 * torch.randn(shape, generator=draw) + (len(shape) == 1)
        for name, shape in shapes.items()
    }
    if bias:
        state |= {
            f"{name}.bias": torch.randn(shape[0], generator=draw) / 5
            for name, shape in shapes.items()
            if name[0] != "w"
        }
    state |= {"wae.div_term": 10_000 ** (-torch.arange(0, width, 2) / width)}
    state |= {f"h.{layer}.attn.bias": torch.ones(1, 1, 24, 24).tril() for layer in range(2)}
    state = {f"transformer.{name}": x for name, x in state.items()} | {"lm_head.weight": state["wte.weight"]}
    args = {
        "n_layer": 2,
        "n_head": 3,
        "n_embd": width,
        "block_size": 24,
        "vocab_size": len(NAMES),
        "bias": bias,
    }
    args |= {
        "dropout": 0.1,
        "token_dropout": 0.1,
        "t_min": 0.1,
        "mask_ties": True,
        "ignore_tokens": [0, 2, 3, 4],
    }
    return {
        "model": {prefix + name: x for name, x in state.items()},
        "model_args": args,
        "config": {},
        "iter_num": 1,
    }


def causal_network(family):
    keys = {
        "vocab_size": len(VOCABULARY),
        "max_position_embeddings": 16,
        "bos_token_id": 1,
        "eos_token_id": None,
    }
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **FAMILIES[family] | keys)
    return sharpen(
        transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager"), 0.15
    ).eval()
