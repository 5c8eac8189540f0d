"""mi-RIM as the paper writes it: one document, one token and one module at a time, with a real null input."""

import itertools

import torch
from torch.nn import functional as F

from attendb.models.mirim.cell import KEY


def run_cell(model, inputs, direction, schedule=None):
    """The states (T + 1, M, H), selections (T, M) and activity (T, M) of one direction, in reading order."""
    cell, width, count = model.cell, model.config.width, len(inputs)
    groups = [direction * count + m for m in range(count)]
    hidden = [cell.initial[g, 0] for g in groups]
    memory = [torch.zeros_like(h) for h in hidden]
    states, selections, activity = [torch.stack(hidden)], [], []
    for t in range(len(inputs[0])):
        selection, selected = [], []
        for m, g in enumerate(groups):  # equation 1
            weight = model.projections[m].weight.view(-1, KEY + width, inputs[m].shape[1])[direction]
            with_null = torch.stack([inputs[m][t], torch.zeros_like(inputs[m][t])])
            keys = F.layer_norm(with_null @ weight[:KEY].T, (KEY,))
            values = F.layer_norm(with_null @ weight[KEY:].T, (width,))
            attention = (hidden[m].detach() @ cell.query[g] @ keys.T / KEY**0.5).softmax(0)
            selection.append(attention[0].item())
            selected.append(attention @ values)
        if schedule is None:
            active = sorted(range(count), key=lambda m: (-selection[m], m))[: model.config.k]
        else:
            active = [m for m in range(count) if schedule[t][m]]

        for m in active:  # equation 2; the others keep their states, which is equation 3
            g = groups[m]
            gates = selected[m] @ cell.input_weight[g] + hidden[m] @ cell.state_weight[g] + cell.bias[g, 0]
            admit, keep, show, candidate = gates.chunk(4)
            if model.config.modules[m].kind == "gazetteer":
                hidden[m] = candidate.tanh()
            else:
                memory[m] = keep.sigmoid() * memory[m] + admit.sigmoid() * candidate.tanh()
                hidden[m] = show.sigmoid() * memory[m].tanh()

        offers = torch.stack([hidden[m] @ cell.communication[g] for m, g in enumerate(groups)])
        queries, keys, values = offers.split([KEY, KEY, width], 1)
        for m in active:  # equation 4
            hidden[m] = (queries[m] @ keys.T / KEY**0.5).softmax(0) @ values + hidden[m]
        states.append(torch.stack(hidden))
        selections.append(selection)
        activity.append([m in active for m in range(count)])
    return torch.stack(states), torch.tensor(selections), torch.tensor(activity)


def run_model(model, document, schedule=None):
    """The scores (T or 1, outputs), and selections and activity (D, T, M) in the order of the text."""
    inputs = model.inputs(model.examples([document]))
    read, selections, activity = [], [], []
    for direction in range(len(model.config.directions)):
        turn = [0] if direction else []
        held = None if schedule is None else schedule[direction].flip(turn)
        states, selection, active = run_cell(model, [x.flip(turn) for x in inputs], direction, held)
        read.append(states[1:].flip(turn) if model.config.task == "tagging" else states[-1:])
        selections.append(selection.flip(turn))
        activity.append(active.flip(turn))
    return model.output(torch.cat(read, 1).flatten(1)), torch.stack(selections), torch.stack(activity)


def rerun_cases(model, document):
    """Leave-one-out by one rerun for each case: {(direction, position, module): (TVD, scores)}."""
    intact, _, schedule = run_model(model, document)
    cases = {}
    for direction, position, module in schedule.nonzero().tolist():
        changed = schedule.clone()
        changed[direction, position, module] = False
        at = position if model.config.task == "tagging" else 0
        scores = run_model(model, document, changed)[0][at]
        tvd = (scores.softmax(0) - intact[at].softmax(0)).abs().sum().item() / 2
        cases[direction, position, module] = tvd, scores
    return cases


def all_paths(scores, transitions):
    """The CRF score of every tag sequence for (T, C) scores, with an O before and after."""
    steps, tags = scores.shape
    return {
        path: sum(scores[t, tag] for t, tag in enumerate(path))
        + sum(transitions[a, b] for a, b in itertools.pairwise((0, *path, 0)))
        for path in itertools.product(range(tags), repeat=steps)
    }
