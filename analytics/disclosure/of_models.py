"""What may leave of a model's scores."""

from attendb.analytics.disclosure.adjustments import enough_scored
from attendb.analytics.disclosure.rules import COARSE, Rule

RULES = {
    "model_scores": Rule(
        "model k split metric value",
        adjust=enough_scored,
        note=f"Counts, and splits under the floor or under 10 pathways, are left out. {COARSE}",
    ),
    "training_epochs": Rule("model k phase epoch metric value", note=COARSE),
}
