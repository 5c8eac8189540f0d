"""Which units a study holds, and what each needs."""

from attendb.analytics.disclosure import Key
from attendb.errors import StudyError
from attendb.etl.pipeline.study import Study
from attendb.etl.study.base import suggest

Plan = dict[Key, tuple[Key, ...]]
"""Each unit stands after those that it needs."""


def _needs(**names: str | None) -> tuple[Key, ...]:
    return tuple((kind, name) for kind, name in names.items() if name is not None)


def plan(study: Study, only: str | None = None) -> Plan:
    """`only` keeps one name and what it needs."""
    units: Plan = {("dataset", name): () for name in study.datasets}
    units |= {("outcome", name): _needs(dataset=spec.dataset) for name, spec in study.outcomes.items()}
    for name, spec in sorted(study.models.items(), key=lambda item: hasattr(item[1], "of")):
        needs = _needs(dataset=study.read_by(name), outcome=study.outcome_of(name))
        units["model", name] = needs + _needs(model=getattr(spec, "of", None))
    for kind, sections in (("audit", study.audits), ("effect", study.effects), ("ablation", study.ablations)):
        for name, user in sections.items():
            labels = getattr(user, "outcome", None)
            units[kind, name] = _needs(model=user.model, dataset=study.dataset_of(user), outcome=labels)
    for name, comparison in study.comparisons.items():
        units["comparison", name] = comparison.compared
    units["conclusions", "conclusions"] = ()
    if study.checks or study.release:
        units["checks", "checks"] = ()
    if study.release:
        units["release", "release"] = _needs(checks="checks")
    if only is None:
        return units
    wanted = named(units, only, "--only")
    for unit, needs in reversed(units.items()):
        if unit in wanted:
            wanted.update(needs)
    return {unit: needs for unit, needs in units.items() if unit in wanted or unit[0] == "conclusions"}


def named(units: Plan, typed: str, option: str) -> set[Key]:
    """The units that a name such as `behrt` or `models.behrt` stands for."""
    if found := {(kind, name) for kind, name in units if typed in (name, f"{kind}s.{name}")}:
        return found
    advice = suggest(typed, {name for _, name in units})
    raise StudyError(f"{option}: the study has nothing named `{typed}`. {advice}")
