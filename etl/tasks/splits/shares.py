"""Whom a stored model is scored on: the present data, in the splits that the model was trained with."""

from dataclasses import dataclass

from attendb.etl.runs import SQL, Result
from attendb.etl.study.base import Split
from attendb.schema.queries import Connection, define_view
from attendb.schema.warehouse import Warehouse


@dataclass(frozen=True)
class Splits:
    """Where a model puts each pathway."""

    shares: Split
    kept: tuple[Result, ...] = ()
    """The result that holds the splits of those whom it knew, if there are any."""

    def define(self, con: Connection, dataset: int, seed: int) -> None:
        """Give this connection the views `split_patients` and `split_documents`, and the macros of `define_splits`."""
        define_splits(con)
        values = {"dataset": dataset, "seed": seed, "train": self.shares.train, "dev": self.shares.dev}
        values["scores"] = self.kept[0].id if self.kept else 0
        for view in ("split_patients", "split_documents"):
            define_view(con, view, SQL.text(f"tasks/splits/{view}"), values)

    def known(self, warehouse: Warehouse, dataset: int) -> bool:
        """Whether anything says whom the model was trained on."""
        rows = "FROM patient_facts UNION ALL BY NAME FROM document_facts"
        given = f"SELECT count(split) FROM ({rows}) WHERE result_id = $dataset"
        return bool(self.shares.train or self.kept or warehouse.frame(given, dataset=dataset).item())


FROM_ELSEWHERE = Splits(Split.model_construct(train=0.0, dev=0.0, test=1.0))
"""Those of a model that was not trained here. Whoever the dataset puts in no split falls to `test`."""


def define_splits(con: Connection) -> None:
    """Give this connection the macros `seeded_draw(seed, purpose, id)` and `split_of(seed, id, train, dev)`."""
    SQL.run(con, "tasks/splits/split_macros")
