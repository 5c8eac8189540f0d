"""The allow-list. A view or column that is not named here never leaves the warehouse.

Every decimal is rounded to four significant digits, whichever list it is in.
"""

from attendb.analytics.disclosure import of_ablations, of_effects, of_models
from attendb.analytics.disclosure.adjustments import blur_counting, cautious_rates
from attendb.analytics.disclosure.rules import COARSE, Rule

_PAIR = "source target"
_TEST = (
    "p_value verdict ratio ratio_low ratio_high reason auroc average_precision beats_cooccurrence n_confirmed"
)
_ASKED = "n_edges n_asked share_asked"
_BOTH_ENDS = "Only pairs whose two tokens passed the pathway filter are released."
_RATES = "recall recall_low recall_high false_alarm_rate false_alarm_low false_alarm_high"
_CAUTIOUS = f"{COARSE} Recall is rounded down, false alarms up, and intervals outwards."

COHORTS: dict[str, str | None] = {
    "dataset": None,  # only its provenance, settings and cautions leave
    "outcome": None,
    "model": "disclosure/model_cohort",
    "audit": "disclosure/audit_cohort",
    "effect": "disclosure/effect_cohort",
    "ablation": "disclosure/ablation_cohort",
    "comparison": None,  # it waits for its audits, and is checked on the pathways that they share
}
"""For each kind of result, the SQL file that lists the people behind it. Any other kind is refused."""

ANY = "kind and name"

_OF_ANY = {
    "provenance": Rule(
        "kind name stage created_at seed inputs_hash weights_hash versions",
        note="Each hash is hashed again with a private key, so it tells a change but confirms no guess.",
    )
}

_OF_AUDITS = {
    "audits": Rule(
        "audit model dataset input targets layer n_important min_pathways updated_at selection version",
        people="n_pathways",
    ),
    "cohort_attrition": Rule("audit step filter", people="n_pathways"),
    "subgroup_attrition": Rule("audit attribute subgroup step filter", support="n_pathways"),
    "subgroup_recall": Rule(
        f"audit attribute subgroup {_RATES}",
        people="n_correct n_controls n_control_pathways",
        support="n_pathways",
        adjust=cautious_rates,
        note=f"{_CAUTIOUS} n_correct is NULL where rounding would hide every error.",
    ),
    "target_scores": Rule(
        f"audit {_RATES} auroc auroc_low auroc_high baseline_auroc discriminates beats_baseline",
        people="n_cases n_controls n_control_pathways",
        support="n_pathways",
        adjust=cautious_rates,
        note=_CAUTIOUS,
    ),
    # Graphs
    "global_attention": Rule("audit", medians="weight", tokens=_PAIR, support="n_pathways"),
    "subgraph_edges": Rule(
        "audit source_label target_label n_asked n_confirming",
        borrowed="effect",
        medians="weight lift",
        tokens=_PAIR,
        support="n_pathways",
    ),
    "token_importance": Rule(
        "audit rank important label chapter component",
        medians="gradient",
        tokens="token",
        support="n_pathways",
    ),
    "components": Rule("audit component threshold n_tokens n_edges"),
    "component_scores": Rule(f"audit expert component n_tokens {_ASKED} n_confirmed e_elsewhere", sums="e"),
    # An expert's list is not data, but it may have been drawn up from data, so its codes get the same filter.
    "experts": Rule("audit expert format asked n_links n_unrelated"),
    "expert_edges": Rule("audit expert weight", tokens=_PAIR, note=_BOTH_ENDS),
    "expert_pairs": Rule(
        "audit expert answer expert_weight missed lesser_matched greater_matched",
        medians="weight lift",
        undirected=True,
        tokens="lesser greater",
        people="n_pathways",
        note=_BOTH_ENDS,
    ),
    "expert_agreement": Rule("audit expert other n_pairs n_both agreement kappa"),
    "judged_edges": Rule("audit expert answer", medians="weight lift", tokens=_PAIR, support="n_pathways"),
    # Scores and verdicts
    "evaluation": Rule(
        f"audit expert threshold {_ASKED}",
        sums="w_in w_out e e_weighted e_low e_high chance_mean chance_low chance_high",
    ),
    "scoring_evaluation": Rule(
        "audit expert consensus scoring threshold n_asked",
        sums="e",
        adjust=blur_counting,
        note="For count and pmi, E has two decimals, and is NULL under 10 edges.",
    ),
    "verdicts": Rule(
        f"audit expert {_TEST} {_ASKED} best_threshold e p_rewired p_shuffled e_low e_high auroc_low auroc_high "
        "average_precision_low average_precision_high rival auroc_gain auroc_gain_low auroc_gain_high"
    ),
    "scoring_verdicts": Rule(
        f"audit expert consensus scoring role layer head rank z p_corrected n_asked {_TEST}"
    ),
    "faithfulness": Rule(
        "audit test change random_change difference_low difference_high target_drop random_target_drop "
        "finding statement",
        people="n_pathways",  # the view itself blanks a row that rests on fewer than min_pathways
    ),
}

_OF_COMPARISONS = {
    "comparison_edges": Rule(
        "comparison audit_a audit_b in_subgraph_a in_subgraph_b",
        medians="weight_a weight_b difference",
        tokens=_PAIR,
        people="n_pathways_a n_pathways_b",
    ),
    "comparison_summary": Rule(
        "comparison audit_a audit_b n_shared n_only_a n_only_b spearman subgraph_jaccard on_both",
        people="n_pathways_a n_pathways_b n_pathways_both",
        sums="mean_difference",
    ),
}

_OWNED = {
    ANY: _OF_ANY,
    "audit": _OF_AUDITS,
    "effect": of_effects.RULES,
    "comparison": _OF_COMPARISONS | of_effects.COMPARED,
    "model": of_models.RULES,
    "ablation": of_ablations.RULES,
}
ALLOWED = {view: rule for rules in _OWNED.values() for view, rule in rules.items()}

HISTORY = ("audit_history", "evaluation_history", "verdict_history", "edge_drift")
"""Worked out anew from the disclosed versions: the warehouse's history also has those that were held back."""

OWNERS = {view: owner for owner, rules in _OWNED.items() for view in rules}
"""The kind of unit that each view's rows belong to."""
OWNERS |= {"cautions": ANY, "results": ANY} | dict.fromkeys(HISTORY, "audit")
NAMED_IN = {"effect": "analysis"}
"""The column that names a unit, where that is not called after its kind."""

DERIVED = ("tokens",)
"""Worked out anew from the disclosed tables."""

WITHHELD: dict[str, str] = {
    "scoring_edges": "The count baseline is an exact count of pathways, and a quantile near 0 or 1 is one pathway's "
    "own weight. `subgraph_edges` has the audit's own lift.",
    "results": "Its JSON holds paths, URLs, file names and exact counts. `provenance` and `settings` stand in.",
    "runs": "Run times follow the amount of new data, and say nothing about a model.",
}
"""Why each other aggregate view stays behind. Person-level views need no reason."""
