"""Copies of a Hugging Face network that report to a probe, through the library's attention interface."""

import copy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import eager_mask
from transformers.pytorch_utils import Conv1D

from attendb.models.attention.linear import TapedLinear
from attendb.models.attention.probe import Probe

PROBED = "attendb"
BLANK = -1
"""An id that no vocabulary has. Its embedding is zero."""

# Not every model hands keyword arguments down to its layers, and not every layer knows its own number.
_PASS: ContextVar[tuple[Probe, Iterator[int]]] = ContextVar("pass")


@contextmanager
def probing(probe: Probe) -> Iterator[None]:
    """Make one forward pass of a copy report to `probe`."""
    token = _PASS.set((probe, count()))
    try:
        yield
    finally:
        _PASS.reset(token)


def plain_copy(network: Any) -> Any:
    """Frozen, float32, with eager attention. It shares memory with `network` but leaves it as it is."""
    frozen = {id(x): nn.Parameter(x.detach().float(), requires_grad=False) for x in network.parameters()}
    twin = copy.deepcopy(network, frozen).float().eval()
    if hasattr(twin.base_model, "set_attention_type"):  # BigBird would swap its layers in a short call
        twin.base_model.set_attention_type("original_full")
    twin.set_attn_implementation("eager")
    twin.config.use_cache = False
    table = twin.get_input_embeddings()
    table.forward = partial(_embed, table)
    if twin.config.pad_token_id not in range(len(table.weight)):
        twin.config.pad_token_id = BLANK  # GPT-2 has no padding token, yet finds a sequence's end by it
    return twin


def fast_copy(network: Any) -> Any:
    """As `plain_copy`, with replayable linear layers, and fused attention in unwatched layers."""
    twin = plain_copy(network)
    twin.set_attn_implementation(PROBED)
    for parent in list(twin.modules()):
        for name, child in parent.named_children():
            if type(child) in (nn.Linear, Conv1D):
                weight = child.weight.T if isinstance(child, Conv1D) else child.weight
                taped = TapedLinear(weight.shape[1], len(weight), device="meta")
                taped.weight, taped.bias = nn.Parameter(weight, requires_grad=False), child.bias
                setattr(parent, name, taped)
    return twin


def _embed(table: nn.Module, ids: Tensor) -> Tensor:
    probe = _PASS.get()[0]
    output: Tensor = type(table).forward(table, ids.clamp(min=0)) * (ids != BLANK)[..., None]
    return probe.embeddings(output) if probe.embedded is None else output


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    **options: Any,
) -> tuple[Tensor, Tensor | None]:
    probe, layers = _PASS.get()
    layer = next(layers)
    if probe.tree:
        return probe.tree.attend(query, key, value, options.get("scaling")), None
    if not probe.watches(layer) and options.get("softcap") is None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    if layer in probe.blocked:
        bias = torch.zeros(1, device=query.device) if attention_mask is None else attention_mask
        attention_mask = probe.mask(layer, bias.expand(len(query), 1, query.shape[2], key.shape[2]))
    # Each architecture has its own eager function, which alone knows its grouped heads, caps and sinks.
    eager = sys.modules[type(module).__module__].eager_attention_forward
    context, weights = eager(module, query, key, value, attention_mask, **options)
    return context, probe.record(layer, weights)


AttentionInterface.register(PROBED, _attend)
AttentionMaskInterface.register(PROBED, eager_mask)
