"""Delphi's network: a GPT-2 that reads ages in place of positions. Parameters are named as in its checkpoints."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from attendb.models.attention.probe import Probe

Ends = tuple[Tensor, Tensor]
"""The row and the position at which each sequence ends."""


@dataclass(frozen=True)
class DelphiConfig:
    n_layer: int
    n_head: int
    n_embd: int
    block_size: int
    vocab_size: int
    bias: bool = True
    token_dropout: float = 0.0
    ignore_tokens: tuple[int, ...] = (0,)


class AgeCode(nn.Module):
    div_term: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("div_term", torch.exp(torch.arange(0, width, 2) * -math.log(10_000) / width))
        self.linear = nn.Linear(width, width, bias=False)

    def forward(self, days: Tensor) -> Tensor:
        angles = days[..., None] / 365.25 * self.div_term
        code: Tensor = self.linear(torch.stack([angles.sin(), angles.cos()], -1).flatten(-2))
        return code


class Block(nn.Module):
    def __init__(self, config: DelphiConfig, number: int) -> None:
        super().__init__()
        width, bias = config.n_embd, config.bias
        self.number, self.heads = number, config.n_head
        self.ln_1, self.ln_2 = nn.LayerNorm(width, bias=bias), nn.LayerNorm(width, bias=bias)
        self.attn = nn.ModuleDict(
            {"c_attn": nn.Linear(width, 3 * width, bias), "c_proj": nn.Linear(width, width, bias)}
        )
        self.mlp = nn.ModuleDict(
            {"c_fc": nn.Linear(width, 4 * width, bias), "c_proj": nn.Linear(4 * width, width, bias)}
        )

    def forward(self, x: Tensor, bias: Tensor, probe: Probe, ends: Ends | None = None) -> Tensor:
        """Given `ends`, only those positions are computed past the attention: [sequence, width]."""
        projected = self.attn["c_attn"](self.ln_1(x)).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # each [batch, head, position, width / heads]
        context = probe.attend(self.number, query, key, value, bias)
        if ends:
            x, context = x[ends], context[ends]
        x = x + self.attn["c_proj"](context.flatten(-2))
        wide = functional.gelu(self.mlp["c_fc"](self.ln_2(x)), approximate="tanh")
        output: Tensor = x + self.mlp["c_proj"](wide)
        return output


class DelphiNetwork(nn.Module):
    def __init__(self, config: DelphiConfig) -> None:
        super().__init__()
        self.config = config
        self.wte, self.wae = nn.Embedding(config.vocab_size, config.n_embd), AgeCode(config.n_embd)
        self.h = nn.ModuleList(Block(config, number) for number in range(config.n_layer))
        self.ln_f = nn.LayerNorm(config.n_embd, bias=config.bias)
        for name, weight in self.named_parameters():
            if weight.dim() > 1:
                nn.init.normal_(weight, std=0.02 / math.sqrt(2 * config.n_layer if "c_proj" in name else 1))
            elif name.endswith("bias"):
                nn.init.zeros_(weight)

    def forward(self, inputs: Mapping[str, Tensor], bias: Tensor, probe: Probe, ends: Ends) -> Tensor:
        """The log of each token's rate per day, after each sequence's end: [sequence, token]."""
        x = probe.embeddings(self.wte(inputs["tokens"])) * (1 - self.config.token_dropout)
        x = x + self.wae(inputs["days"])
        for block in self.h:
            x = block(x, bias, probe, ends if block is self.h[-1] else None)
        return functional.linear(self.ln_f(x), self.wte.weight)
