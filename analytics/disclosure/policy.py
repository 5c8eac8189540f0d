"""The allow-list. A kind of result, a view or a column that is not declared here never leaves the warehouse."""

from collections.abc import Mapping

import polars as pl

from attendb.analytics.disclosure import of_ablations, of_audits, of_effects, of_models
from attendb.analytics.disclosure.rules import Filtered, Noisy

Frames = Mapping[str, pl.DataFrame]

KINDS: dict[str, Mapping[str, Filtered | Noisy]] = {
    "dataset": {},
    "outcome": of_effects.OF_OUTCOMES,
    "model": of_models.RULES,
    "audit": of_audits.RULES,
    "effect": of_effects.RULES,
    "ablation": of_ablations.RULES,
    "comparison": {**of_audits.COMPARED, **of_effects.COMPARED, **of_models.COMPARED},
}
"""The views of each kind of result. The first column of a view's key has the result's name."""
ALLOWED = {view: rule for rules in KINDS.values() for view, rule in rules.items()}
ALLOWED["provenance"] = Filtered(
    "kind name stage created_at seed inputs_hash weights_hash versions",
    note="Each hash is hashed again with a private key, so it shows a change but confirms no guess.",
)

HISTORY = {"score_history": "model"}
HISTORY |= dict.fromkeys(("audit_history", "evaluation_history", "verdict_history", "edge_drift"), "audit")
"""With their kind of result. They are worked out anew from the disclosed versions, since the warehouse's are exact."""

WITHHELD: dict[str, str] = {
    "scoring_edges": "The count baseline is an exact count of pathways, and a quantile near 0 or 1 is one pathway's "
    "own weight. `subgraph_edges` has the audit's own lift.",
    "results": "Its JSON holds paths, URLs, file names and exact counts. `provenance` and `settings` stand in.",
    "runs": "Run times follow the amount of new data, and say nothing about a model.",
}
"""Why each other aggregate view stays behind. Person-level views need no reason."""
