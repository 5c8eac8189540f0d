"""A whole study: its top-level keys, its sections, and the references between them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from attendb.etl.audit.settings import Audit
from attendb.etl.kinds.mirim.settings import Ablation, MirimModel
from attendb.etl.release.settings import Release
from attendb.etl.spark.settings import Spark
from attendb.etl.study.base import Section, StudyPath, suggest
from attendb.etl.study.checks import Checks
from attendb.etl.study.comparisons import Comparison
from attendb.etl.study.transformers import BehrtCheckpoint, BehrtModel, PythonModel, TransformersModel
from attendb.etl.texts.settings import TextDataset
from attendb.etl.visits.settings import VisitsDataset

Name = Annotated[str, StringConstraints(min_length=1)]
Dataset = Annotated[VisitsDataset | TextDataset, Field(discriminator="format")]
Model = Annotated[
    BehrtModel | BehrtCheckpoint | TransformersModel | PythonModel | MirimModel, Field(discriminator="kind")
]

_READS = {"behrt": "visits", "behrt-checkpoint": "visits", "transformers": "text", "mirim": "text"}


def _refer(key: str, name: str | None, section: Mapping[str, object]) -> None:
    if name is not None and name not in section:
        raise ValueError(f"{key}: the study has nothing named `{name}`. {suggest(name, section)}")


class Study(Section):
    """The keys at the top of a study file. Paths are relative to the file."""

    warehouse: StudyPath = Field(default=Path("warehouse.duckdb"), validate_default=True)
    """The DuckDB file that holds every result."""
    title: str | None = None
    """The report's heading. Default: the name of the study's folder."""
    description: str | None = None
    """A few sentences under that heading, such as where the data comes from. Releases show them too."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides splits, samples, training and every random draw."""
    memory_limit: str = Field(default="4GB", pattern=r"(?i)^\d+(\.\d+)? ?[KMGT]i?B$")
    """How much memory DuckDB may use before it spills to disk, such as `512MB`."""
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """Where models run: `auto` (CUDA where present), `cpu`, `cuda` or `cuda:1`."""
    wait: float = Field(default=30.0, ge=0)
    """Seconds to wait for another run or a reader before exiting with status 3."""
    keep_versions: int = Field(default=30, ge=1)
    """Versions of each audit's aggregates to keep for the drift views."""
    engine: Literal["duckdb", "spark"] = "duckdb"
    """Where inference runs and medians are computed."""
    spark: Spark = Spark()
    """The cluster, for `engine = "spark"`."""

    datasets: dict[Name, Dataset] = {}
    models: dict[Name, Model] = {}
    audits: dict[Name, Audit] = {}
    ablations: dict[Name, Ablation] = {}
    comparisons: dict[Name, Comparison] = {}
    checks: Checks | None = None
    release: Release | None = None

    def dataset_of(self, section: Audit | Ablation) -> str | None:
        """The dataset that an audit or ablation reads: its own, or else its model's."""
        own: str | None = getattr(section, "dataset", None)
        return own or (self.models[section.model].dataset if section.model else None)

    @model_validator(mode="after")
    def _references(self) -> Self:
        if not (self.datasets or self.models or self.audits):
            raise ValueError(
                "the study names nothing to do. Add a dataset or an audit; `attendb init` shows how"
            )
        for name, model in self.models.items():
            _refer(f"models.{name}.dataset", model.dataset, self.datasets)
            self._check_kind(f"models.{name}.dataset", name, model.dataset)
        for name, audit in self.audits.items():
            self._check_user(f"audits.{name}", audit, wants_mirim=False)
        for name, ablation in self.ablations.items():
            self._check_user(f"ablations.{name}", ablation, wants_mirim=True)
        for name, comparison in self.comparisons.items():
            for other in comparison.audits:
                _refer(f"comparisons.{name}.audits", other, self.audits)
        return self

    def _check_user(self, key: str, section: Audit | Ablation, wants_mirim: bool) -> None:
        if section.model is None:
            return
        _refer(f"{key}.model", section.model, self.models)
        if isinstance(self.models[section.model], MirimModel) != wants_mirim:
            raise ValueError(f"{key}.model: mi-RIM models go in [ablations], and all others in [audits]")
        dataset = self.dataset_of(section)
        if dataset is None:
            raise ValueError(f"{key}: add `dataset`, since model `{section.model}` names none")
        _refer(f"{key}.dataset", dataset, self.datasets)
        self._check_kind(f"{key}.dataset", section.model, dataset)
        if (
            isinstance(section, Audit)
            and isinstance(self.datasets[dataset], VisitsDataset)
            and not section.targets
        ):
            raise ValueError(f'{key}: add the codes to predict, such as targets = ["I10"]')

    def _check_kind(self, key: str, model: str, dataset: str | None) -> None:
        kind = self.models[model].kind
        reads = _READS.get(kind)
        if kind == "python":  # whatever its own dataset holds
            reads = self._holds(str(self.models[model].dataset))
        if dataset is None or reads is None:
            return
        if (holds := self._holds(dataset)) != reads:
            raise ValueError(f"{key}: a {kind} model reads {reads}, but `{dataset}` holds {holds}")

    def _holds(self, dataset: str) -> str:
        return "visits" if isinstance(self.datasets[dataset], VisitsDataset) else "text"
