"""The scores of every leave-one-out case of a batch, without a rerun for each.

A case switches one activation off and leaves the rest of the logged schedule as it is. Up to its step it
equals the intact run, so it starts from that run's state. Both functions return (G, T, B, outputs): what
each case adds to the intact scores, and zero where the module was not active.
"""

import torch
from torch import Tensor

from attendb.models.mirim.cell import KEY, Cell, Drive, Trace, lstm_update
from attendb.models.mirim.network import Mirim


def tagging_changes(model: Mirim, drive: Drive, trace: Trace) -> Tensor:
    """A case is judged at its own token, so it is one step, and all tokens take theirs at once."""
    hidden, memory, gates = (
        values.flatten(1, 2) for values in (trace.hidden[:, :-1], trace.memory[:, :-1], drive.gates)
    )
    selection = trace.selection.flatten(1)[..., None]
    active = trace.active.unflatten(0, (model.cell.directions, -1))  # (D, M, T, B)
    changes = hidden.new_zeros(*active.shape, model.head.outputs)
    for nth in range(1, model.config.k + 1):
        off = active & (active.cumsum(1) == nth)
        schedule = (active & ~off).reshape_as(selection).to(hidden.dtype)
        after, _ = model.cell.step(hidden, memory, selection, gates, schedule)
        change = model.contributions(after.view_as(drive.probe) - trace.hidden[:, 1:])
        changes += off[..., None] * change[:, None]
    return changes.flatten(0, 1)


def classification_changes(model: Mirim, drive: Drive, trace: Trace) -> Tensor:
    """A case is judged at the end of its document, so all cases advance together until then."""
    modules = len(model.sources)
    changes = trace.hidden.new_zeros(*trace.active.shape, model.head.outputs)
    for first in range(0, len(trace.active), modules):
        groups = slice(first, first + modules)
        step, module, document = trace.active[groups].transpose(0, 1).nonzero().unbind(1)  # sorted by step
        forks = _Forks(model.cell, drive, trace, groups, step, document)
        for t in range(len(drive.present)):
            begun = int((step <= t).sum())
            on = trace.active[groups, t][:, document[:begun]]
            beginning = (step == t).nonzero()[:, 0]
            on[module[beginning], beginning] = False
            forks.advance(t, on)
        difference = forks.hidden - trace.hidden[groups, -1][:, document]
        weight = model.output.weight.T.unflatten(0, (len(trace.active), -1))[groups]
        changes[first + module, step, document] = torch.bmm(difference, weight).sum(0)
    return changes


class _Forks:
    """The states of one direction's R cases.

    Where `Cell.step` computes every module and masks the result, this computes the k active ones alone, and
    keeps the keys and values that the inactive ones go on offering.
    """

    def __init__(self, cell: Cell, drive: Drive, trace: Trace, groups: slice, step: Tensor, document: Tensor):
        self.cell, self.drive, self.first, self.document = cell, drive, groups.start, document
        self.hidden = trace.hidden[groups, step, document].contiguous()  # (M, R, H)
        self.memory = trace.memory[groups, step, document].contiguous()
        self.offering = cell.communication[groups, :, KEY:].contiguous()
        self.offers = torch.bmm(self.hidden, self.offering).transpose(0, 1).contiguous()  # (R, M, KEY + H)

    def advance(self, t: int, on: Tensor) -> None:
        """Take step t with the modules of `on`, (M, cases that have begun), active."""
        busy = [(module, row.nonzero()[:, 0]) for module, row in enumerate(on) if row.any()]
        updated = [self._update(t, module, cases) for module, cases in busy]
        heard = [self._listen(cases, query) for (_, cases), (_, query) in zip(busy, updated, strict=True)]
        for (module, cases), (hidden, _), message in zip(busy, updated, heard, strict=True):
            hidden += message
            self.hidden[module].index_copy_(0, cases, hidden)
            self.offers[:, module].index_copy_(0, cases, hidden @ self.offering[module])

    def _update(self, t: int, module: int, cases: Tensor) -> tuple[Tensor, Tensor]:
        """Equations 1 and 2. Returns the temporary state and its query."""
        cell, group, document = self.cell, self.first + module, self.document[cases]
        gated = bool(cell.gated[group])
        used = slice(0 if gated else 3 * cell.width, None)
        hidden = self.hidden[module].index_select(0, cases)
        selection = (hidden * self.drive.probe[group, t].index_select(0, document)).sum(1, keepdim=True)
        gates = self.drive.gates[group, t, :, used].index_select(0, document).mul_(selection.sigmoid_())
        gates.add_(cell.bias[group, :, used]).addmm_(hidden, cell.state_weight[group, :, used])
        hidden = gates[:, -cell.width :].contiguous().tanh_()
        if gated:
            memory = self.memory[module].index_select(0, cases)
            hidden, memory = lstm_update(gates[:, : -cell.width], hidden, memory)
            self.memory[module].index_copy_(0, cases, memory)
        offer = hidden @ cell.communication[group]
        self.offers[:, module].index_copy_(0, cases, offer[:, KEY:])
        return hidden, offer[:, :KEY]

    def _listen(self, cases: Tensor, query: Tensor) -> Tensor:
        """The attention of equation 4."""
        offers = self.offers.index_select(0, cases)
        weights = ((offers[..., :KEY] * query[:, None]).sum(-1) * KEY**-0.5).softmax(-1)
        return (weights[..., None] * offers[..., KEY:]).sum(1)
