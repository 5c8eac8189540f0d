"""Delphi on one sequence, step by step, straight from a checkpoint's tensors."""

import math

import torch
from torch.nn import functional


def delphi(saved, tokens, days):
    """The last position's logits, each layer's attention as a mean over heads, and the looked-up embeddings."""
    args = saved["model_args"]
    w = {
        name.removeprefix("_orig_mod.").removeprefix("transformer."): x for name, x in saved["model"].items()
    }
    width, heads, n = args["n_embd"], args["n_head"], len(tokens)

    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def norm(name, x):
        return functional.layer_norm(x, [width], w[f"{name}.weight"], w.get(f"{name}.bias"))

    code = torch.zeros(n, width)
    for row, age in enumerate(days):
        code[row, 0::2], code[row, 1::2] = (
            wave(age / 365.25 * w["wae.div_term"]) for wave in (torch.sin, torch.cos)
        )
    embedded = w["wte.weight"][tokens].requires_grad_()
    x, attention = embedded * (1 - args["token_dropout"]) + linear("wae.linear", code), []
    for layer in range(args["n_layer"]):
        parts = linear(f"h.{layer}.attn.c_attn", norm(f"h.{layer}.ln_1", x)).split(width, 1)
        weights, mixed = [], []
        for query, key, value in zip(*(part.chunk(heads, 1) for part in parts), strict=True):
            scores = query @ key.T / math.sqrt(width // heads) + torch.full((n, n), -math.inf).triu(1)
            weights.append(scores.softmax(1))
            mixed.append(weights[-1] @ value)
        attention.append(torch.stack(weights).mean(0))
        x = x + linear(f"h.{layer}.attn.c_proj", torch.cat(mixed, 1))
        widened = linear(f"h.{layer}.mlp.c_fc", norm(f"h.{layer}.ln_2", x))
        x = x + linear(f"h.{layer}.mlp.c_proj", functional.gelu(widened, approximate="tanh"))
    return linear("lm_head", norm("ln_f", x))[-1], attention, embedded
