"""As much of a study as what leaves the warehouse depends on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from attendb.analytics.disclosure import Key
from attendb.etl.audit.settings import Audit
from attendb.etl.release.settings import Checks, Release
from attendb.etl.runs.workspace import Workspace
from attendb.etl.visits.icd import Codes


@dataclass(frozen=True)
class Outline:
    workspace: Workspace
    release: Release | None
    checks: Checks | None
    """A study with a release has at least the defaults."""
    units: Mapping[Key, Sequence[Key]]
    """What the study names now, with what each needs. The warehouse may hold more, which stays there."""
    audits: Mapping[str, Audit]
    codes: Mapping[str, Codes]
    """How the tokens of each audit of a model are spelled."""
    one_document_per_person: Sequence[str]
    """The datasets of which the study says so."""
    original: Callable[[Callable[[Release], bool]], Path | None]
    """The study that this one was copied from, ledger and all, if its release still meets the given test."""

    def names(self, kind: str) -> list[str]:
        return [name for its_kind, name in self.units if its_kind == kind]
