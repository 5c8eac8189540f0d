"""Which units a study holds, what each needs, and which module does its work."""

import importlib
from dataclasses import dataclass
from types import ModuleType

from attendb.errors import StudyError
from attendb.etl.pipeline.study import Study
from attendb.etl.study.base import suggest
from attendb.etl.visits.settings import VisitsDataset

Key = tuple[str, str]  # kind, name

# A model's module has `build(unit, spec)` and `predict(workspace, name, path)`, and, if its attention can be
# audited, `subject(workspace, name, audit)`.
MODEL_STEPS = {
    "behrt": "behrt",
    "behrt-checkpoint": "behrt_checkpoint",
    "transformers": "transformers",
    "python": "python_model",
    "mirim": "mirim",
}


def step_module(name: str) -> ModuleType:
    moved = {name: f"{name}.step" for name in ("visits", "texts", "audit", "ablation", "release")}
    moved |= {"comparison": "comparisons", "checks": "release.checks", "mirim": "kinds.mirim.training"}
    return importlib.import_module("attendb.etl." + moved.get(name, f"kinds.{name.removesuffix('_model')}"))


@dataclass(frozen=True)
class Task:
    kind: str
    name: str
    spec: object
    module: str
    """The module of etl.steps whose `build(unit, spec)` does the work."""
    needs: tuple[Key, ...] = ()


def _needs(**names: str | None) -> tuple[Key, ...]:
    return tuple((kind, name) for kind, name in names.items() if name is not None)


def plan(study: Study, only: str | None = None) -> list[Task]:
    """The units to run, each after those that it needs. `only` keeps one name and what it needs."""
    tasks = [
        Task("dataset", name, spec, "visits" if isinstance(spec, VisitsDataset) else "texts")
        for name, spec in study.datasets.items()
    ]
    tasks += [
        Task("model", name, spec, MODEL_STEPS[spec.kind], _needs(dataset=spec.dataset))
        for name, spec in study.models.items()
    ]
    for kind, sections in (("audit", study.audits), ("ablation", study.ablations)):
        tasks += [
            Task(kind, name, spec, kind, _needs(model=spec.model, dataset=study.dataset_of(spec)))
            for name, spec in sections.items()
        ]
    tasks += [
        Task("comparison", name, spec, "comparison", tuple(("audit", audit) for audit in spec.audits))
        for name, spec in study.comparisons.items()
    ]
    if study.checks:
        tasks.append(Task("checks", "checks", study.checks, "checks"))
    if study.release:
        needs = _needs(checks="checks" if study.checks else None)
        tasks.append(Task("release", "release", study.release, "release", needs))
    return tasks if only is None else _select(tasks, only)


def _select(tasks: list[Task], only: str) -> list[Task]:
    wanted = {(task.kind, task.name) for task in tasks if only in (task.name, f"{task.kind}s.{task.name}")}
    if not wanted:
        raise StudyError(
            f"--only: the study has nothing named `{only}`. {suggest(only, {t.name for t in tasks})}"
        )
    for task in reversed(tasks):
        if (task.kind, task.name) in wanted:
            wanted.update(task.needs)
    return [task for task in tasks if (task.kind, task.name) in wanted]
