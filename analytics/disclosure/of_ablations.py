"""What may leave of an ablation."""

from attendb.analytics.disclosure.adjustments import enough_cases
from attendb.analytics.disclosure.rules import Rule

_RUN = "ablation model k split"

# Counts of tokens and cases are rounded too, since they follow one document's length.
RULES = {
    "ablation_summary": Rule(
        f"{_RUN} module mean_tvd",
        scores="delta_f1 delta_f1_off f1",
        people="n_cases n_documents",
        support="n_pathways",
        adjust=enough_cases,
        note="The effects of a module with fewer cases than the floor are NULL.",
    ),
    "activity_share": Rule(
        f"{_RUN} direction module mean_selection", scores="share", people="n_tokens", support="n_pathways"
    ),
    "co_activation": Rule(
        f"{_RUN} module other", scores="share share_given_module jaccard", support="n_pathways"
    ),
    "gazetteer_activity": Rule(
        f"{_RUN} gazetteer module",
        scores="share_on_hits share_elsewhere hits_among_active",
        people="n_hits",
        support="n_pathways",
    ),
    "outcome_activity": Rule(
        f"{_RUN} outcome module mean_tvd", scores="share", people="n_tokens", support="n_pathways"
    ),
    "random_schedule": Rule(
        f"{_RUN} mean_tvd", scores="f1 random_f1 delta_f1", people="n_documents", support="n_pathways"
    ),
}
