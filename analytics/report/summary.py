"""The order of the page: a sheet to sign for each model, and the evidence that its conclusions lead to."""

from attendb.analytics.conclusions.model import Model, models
from attendb.analytics.conclusions.tables import Row, Tables
from attendb.analytics.disclosure import Key

_PARTS = ("deciding", "calibration", "group", "drift")
"""The topics that have an anchor of their own in the section of an outcome's model."""


def sections(tables: Tables) -> dict[Key, str]:
    """The anchor of each unit's evidence."""
    names = {
        "model": [model.name for model in models(tables) if model.name],
        "effect": tables.distinct("analyses", "analysis"),
        "audit": tables.distinct("audits", "audit"),
        "ablation": tables.distinct("ablation_summary", "ablation"),
    }
    return {(kind, name): f"{kind}-{n}" for kind in names for n, name in enumerate(names[kind], 1)}


def anchor(model: Model, conclusion: Row, sections: dict[Key, str]) -> str:
    kind, part = conclusion["evidence_kind"], conclusion["topic"].split()[0]
    section = "data" if part == "data" else sections.get((kind, conclusion["evidence_name"]), "comparisons")
    return f"{section}-{part}" if kind == "model" and model.facts["outcome"] and part in _PARTS else section


def sheets(tables: Tables) -> list[tuple[int, Model]]:
    """The numbered models, the worst first. A leak voids every score, so it outweighs any number of other problems."""

    def gravity(sheet: tuple[int, Model]) -> tuple[bool, int]:
        topics = sheet[1].frame("conclusions", severity="problem")["topic"]
        return "deciding source" in topics, len(topics)

    return sorted(enumerate(models(tables), 1), key=gravity, reverse=True)
