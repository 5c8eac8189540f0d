"""The allow-list. A view or column that is not named here never leaves the warehouse.

A view's first column names the audit, model, ablation or comparison that a row belongs to, or else its first two
are `kind` and `name`. Every decimal is rounded to four significant digits, whichever list it is in.
"""

from attendb.analytics.disclosure.rules import Rule

_EDGES = Rule("audit weight", tokens="source target", support="n_pathways")
_RUN = "ablation model k split"

ALLOWED: dict[str, Rule] = {
    "provenance": Rule("kind name stage created_at seed inputs_hash weights_hash versions"),
    "audits": Rule(
        "audit model dataset targets layer n_important min_pathways updated_at", people="n_pathways"
    ),
    "audit_tokens": Rule("audit label chapter", tokens="token"),
    "cohort_attrition": Rule("audit step filter", people="n_pathways"),
    "global_attention": _EDGES,
    "subgraph_edges": _EDGES,
    "token_importance": Rule("audit gradient rank important", tokens="token", support="n_pathways"),
    # An expert's list is not data, but it may have been drawn up from data, so it gets the same filter.
    "expert_edges": Rule("audit expert weight", tokens="source target"),
    "evaluation": Rule("audit expert threshold n_edges w_in w_out e"),
    "faithfulness": Rule(
        "audit test change random_change difference_low difference_high target_drop random_target_drop "
        "finding statement",
        support="n_pathways",
    ),
    "model_scores": Rule("model k split metric value"),
    "training_epochs": Rule("model k phase epoch metric value"),
    "ablation_summary": Rule(
        f"{_RUN} module mean_tvd delta_f1 delta_f1_off f1",
        people="n_cases n_documents",
        support="n_pathways",
        blank_unless={"n_cases": "mean_tvd delta_f1 delta_f1_off"},
    ),
    "activity_share": Rule(
        f"{_RUN} direction module share mean_selection", people="n_tokens", support="n_pathways"
    ),
    "co_activation": Rule(f"{_RUN} module other share share_given_module jaccard", support="n_pathways"),
    "gazetteer_activity": Rule(
        f"{_RUN} gazetteer module share_on_hits share_elsewhere hits_among_active",
        people="n_hits",
        support="n_pathways",
    ),
    "outcome_activity": Rule(
        f"{_RUN} outcome module share mean_tvd", people="n_tokens", support="n_pathways"
    ),
    "random_schedule": Rule(
        f"{_RUN} mean_tvd f1 random_f1 delta_f1", people="n_documents", support="n_pathways"
    ),
}

HISTORY = ("audit_history", "evaluation_history", "edge_drift", "drift")
"""Worked out anew from the disclosed versions: the warehouse's history also has those that were held back."""

DERIVED = ("tokens",)
"""Worked out anew from the disclosed tables."""

WITHHELD: dict[str, str] = {
    "results": "Its JSON holds paths, URLs, file names and exact counts. `provenance` and `settings` stand in.",
    "runs": "Run times follow the amount of new data, and say nothing about a model.",
}
"""Why each other aggregate view stays behind. Person-level views need no reason."""
