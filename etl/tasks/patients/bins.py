"""A lab's values in five bins."""

from itertools import pairwise
from math import inf

import polars as pl

from attendb.etl.runs import SQL
from attendb.models.bins import FIFTHS, Bins, bin_token
from attendb.schema.queries import Connection


def lab_bins(con: Connection, dataset: int, patients: pl.DataFrame) -> Bins:
    """Fifths of each lab's values, among the events of each `pathway_id` up to their `now`, if that is not null."""
    bins = SQL.frame(con, "tasks/patients/lab_bins", dataset=dataset, binned=patients, bins=len(FIFTHS))
    labs = bins.group_by("code", maintain_order=True).all()
    return Bins(
        {code: highest[:-1] for code, _, highest in labs.rows()},
        {code: [bin_token(code, number) for number in numbers] for code, numbers, _ in labs.rows()},
    )


def as_table(bins: Bins) -> pl.DataFrame:
    """For SQL, where a value has the `token` if it lies `above` one end and `up_to` the other."""
    ends = (pair for edges in bins.edges.values() for pair in pairwise([-inf, *edges, inf]))
    rows = [(*band, *pair) for band, pair in zip(bins.bands(), ends, strict=True)]
    columns = {"token": str, "code": str, "band": str, "above": float, "up_to": float}
    return pl.DataFrame(rows, columns, orient="row")
