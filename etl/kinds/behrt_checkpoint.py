"""A BEHRT that was trained with deepmedicine/BEHRT: convert it to our own checkpoint, and score it."""

from attendb.etl.audit.settings import Audit
from attendb.etl.kinds.behrt import WEIGHTS, checkpoint_folder, checkpoint_subject, load_checkpoint, predict
from attendb.etl.kinds.pretrained import ALL_HELD_OUT, score_stage
from attendb.etl.runs.files import file_hash
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.transformers import BehrtCheckpoint
from attendb.etl.tasks.task import Subject

__all__ = ["build", "predict", "subject"]


def build(unit: Unit, spec: BehrtCheckpoint) -> None:
    workspace = unit.workspace
    inputs = {
        key: workspace.hash_cache.of(getattr(spec, key), f"{unit.key}.{key}")
        for key in ("checkpoint", "vocabulary")
    }
    config = spec.model_dump(include={"heads", "age_step_months"})

    def convert(result: Result) -> None:
        from attendb.models.behrt.upstream import import_behrt

        folder = workspace.folder("models", result.fingerprint[:16])
        import_behrt(spec.checkpoint, spec.vocabulary, folder=folder, **config)
        # The same weights compute something else under another head count or vocabulary.
        weights = workspace.digest(file_hash(folder / WEIGHTS), config, inputs["vocabulary"])
        result.details |= {"checkpoint": folder.name, "weights_hash": weights}

    loaded = unit.stage(
        "import",
        convert,
        config=config,
        inputs=inputs,
        usable=lambda result: (checkpoint_folder(workspace, result) / WEIGHTS).is_file(),
    )
    folder = checkpoint_folder(workspace, loaded)
    score_stage(unit, spec.dataset, loaded, lambda: load_checkpoint(folder, unit.study.device), {})


def subject(workspace: Workspace, name: str, audit: Audit) -> Subject:
    return checkpoint_subject(workspace, name, ALL_HELD_OUT)
