"""A part: sequences.parquet, triplets.parquet and gradients.parquet for some audited sequences of one audit.

Tokens are text and sequences have random keys, so executors need nothing from the warehouse. A part from an
executor also has a `landing` folder with the rest of its chunk, until the driver has stored that.
"""

import secrets
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from attendb.etl.inference.counted import counted_pairs
from attendb.etl.inference.store import Chunk
from attendb.etl.runs.parquet import write_parquet
from attendb.etl.runs.queries import SQL
from attendb.etl.tasks.cohort import Case
from attendb.schema.queries import Connection, execute

LANDING = "landing"
EXPORTED_SEQUENCES = 4096
_IDS = ("sequence_id", "pathway_id", "content")


def _base() -> int:
    """The start of a range of keys that no other part has."""
    return 2**62 + secrets.randbits(61)


def write_part(folder: Path, name: str, chunk: Chunk, owner: Mapping[str, str]) -> None:
    predictions, units, triplets = chunk.captured.sequences, chunk.captured.units, chunk.captured.triplets
    keys = _base() + np.arange(len(chunk.cases))
    ids = {column: [getattr(case, column) for case in chunk.cases] for column in _IDS}
    token, source, target = pl.Series(units.token, dtype=pl.String), triplets.source, triplets.target
    token_ids = token.rank("dense").cast(pl.Int32).to_numpy()
    tables = {
        "sequences": pl.DataFrame(
            {"part": name, "sequence_key": keys, "audit": owner["audit"], "capture": owner["capture"], **ids}
        ).filter(predictions.audited),
        "gradients": pl.DataFrame(
            {"sequence_key": keys[units.sequence], "token": token, "gradient": units.gradient}
        ),
        "triplets": pl.DataFrame(
            {
                "sequence_key": keys[units.sequence[source]],
                "source": token[source],
                "target": token[target],
                "weight": triplets.weight,
                "counted": counted_pairs(units.sequence, token_ids, source, target),
            }
        ),
        f"{LANDING}/cases": pl.DataFrame({**ids, "truncated": chunk.truncated, "target": chunk.targets}),
        f"{LANDING}/predictions": pl.DataFrame(vars(predictions)),
        f"{LANDING}/units": pl.DataFrame({"sequence": units.sequence, "position": units.position}),
        f"{LANDING}/pairs": pl.DataFrame({"source": source, "target": target, **triplets.lenses}),
    }
    (folder / LANDING).mkdir()
    for table, rows in tables.items():
        rows.write_parquet(folder / f"{table}.parquet")


def read_chunk(folder: Path) -> Chunk:
    """The chunk that `write_part` was given, less the model's inputs."""
    from attendb.models.attention.capture import Captured, Occurrences, Predictions, Triplets

    def read(table: str, *columns: str) -> pl.DataFrame:
        return pl.read_parquet(folder / f"{table}.parquet", columns=list(columns) or None, glob=False)

    cases, gradients = read(f"{LANDING}/cases"), read("gradients")
    predictions, units, pairs = (
        {column.name: column.to_numpy() for column in read(f"{LANDING}/{table}")}
        for table in ("predictions", "units", "pairs")
    )
    source, target = pairs.pop("source"), pairs.pop("target")
    captured = Captured(
        Predictions(**predictions),
        Occurrences(**units, token=gradients["token"].to_list(), gradient=gradients["gradient"].to_numpy()),
        Triplets(source, target, read("triplets", "weight")["weight"].to_numpy(), pairs),
    )
    return Chunk(
        [Case(**ids, input=None, targets=()) for ids in cases.select(_IDS).iter_rows(named=True)],
        cases["truncated"].to_list(),
        cases["target"].to_list(),
        captured,
    )


def export_parts(con: Connection, sequences: int, work: Path, parts: Path) -> None:
    """Make parts of the result's sequences that `copies` lacks: imported, inferred without Spark, or deleted."""
    parameters = {"sequences": sequences, "part_sequences": EXPORTED_SEQUENCES}
    execute(con, f"CREATE OR REPLACE TEMP TABLE uncopied AS {SQL.text('spark/uncopied')}", parameters)
    batches = "SELECT batch, min(sequence_key), max(sequence_key) FROM uncopied GROUP BY batch"
    for batch, first, last in con.execute(batches).fetchall():
        folder = work / secrets.token_hex(8)
        folder.mkdir()
        values = {"part": folder.name, "base": _base(), "batch": batch, "first": first, "last": last}
        for table in ("sequences", "triplets", "gradients"):
            write_parquet(con, SQL.text(f"spark/part_{table}"), folder / f"{table}.parquet", values)
        con.execute(
            "INSERT INTO copies SELECT ?, ? + sequence_key, sequence_key FROM uncopied WHERE batch = ?",
            [folder.name, values["base"], batch],
        )
        folder.rename(parts / folder.name)
