"""The stage that settles which layer to audit, by measuring on the model whether its edges can matter."""

from dataclasses import dataclass

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.etl.audit.cohort import ModelOnCohort
from attendb.etl.audit.settings import Audit
from attendb.etl.runs import Draft, Stage, Unit
from attendb.models.bins import bins_of

TRIED = 8


@dataclass(frozen=True)
class Layer:
    layer: int
    number: int
    """The same, counted from 0."""
    measured: bool
    """False while no sequence has two tokens, and so an edge."""


LAYER = Stage("layer", Layer, version=2)


def layer_stage(unit: Unit, audit: Audit, audited: ModelOnCohort) -> Layer:
    """The answer follows from the architecture, so new data does not ask again. It also names the model's bins."""

    def build(draft: Draft) -> Layer:
        from attendb.models.attention.faithfulness import edges_matter

        model, top_k = audited.model, audited.top_k
        layers = range(-1, -model.n_layers - 1, -1) if audit.layer is None else [audit.layer]
        model.layer_index(layers[0])
        with audited.cases(audited.rows.head(32 * TRIED)) as first:
            encoded = (model.encode(case.input) for case in first)
            with_edges = [x for x in encoded if len(x.tokens) > 1]
        sequences = sorted(with_edges, key=lambda x: len(x.tokens) < 4)[:TRIED]
        found = next((x for x in layers if not sequences or edges_matter(model, sequences, x)), None)
        if found is None:
            which = "any layer" if audit.layer is None else f"the audited layer ({audit.layer})"
            cure = "" if audit.layer is None else " Leave `layer` out to audit the last one that can."
            draft.caution(
                Topic.UNUSED_LAYER,
                f"Token-to-token attention in {which} cannot affect the prediction: no logit depends on it.{cure}",
            )
        if top_k >= len(model.labels) and not audited.stored.threshold:
            draft.caution(
                Topic.TOP_K_COVERS_ALL,
                f"top_k = {top_k} covers all of the model's {len(model.labels)} labels, "
                "so every sequence counts as correct. Lower it.",
            )
        bands = pl.DataFrame(list(bins_of(model).bands()), ["token", "code", "label"], orient="row")
        unit.store(draft, link_token_facts=bands.drop("code"))
        layer = layers[0] if found is None else found
        return Layer(layer, model.layer_index(layer), bool(sequences))

    config = {"layer": audit.layer, "top_k": audited.top_k, "reading": audited.stored.reading}
    inputs = {"weights": audited.stored.weights_hash}
    return unit.stage(LAYER, build, config=config, inputs=inputs, usable=lambda old: old.measured).details
