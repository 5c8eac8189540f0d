"""Writing inferred sequences, their triplets and their gradients as Arrow batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from attendb.etl.tasks import Case
from attendb.schema.facts import claim_keys
from attendb.schema.queries import Connection, append

Chunk = dict[str, pl.DataFrame]
"""What was inferred together, and commits together: named tables, which can also travel as files.
The first has a row for each case or pathway."""


class Worker(Protocol):
    def chunks(self, cases: Iterable[Case]) -> Iterator[Chunk]: ...


@dataclass(frozen=True)
class Sequences:
    """The details of a result that lists sequences."""

    n_pathways: int
    """Those with an audited sequence."""
    n_inferred: int = 0
    """The sequences that the model had to run on."""


def intern(con: Connection, kind: str, texts: list[str] | pl.Series) -> pl.Series:
    """The id of each text in the dictionary of tokens or of lenses, which gains those that it lacks."""
    table, key = f"{kind}_facts", f"{kind}_id"
    wanted = pl.DataFrame({kind: pl.Series(texts, dtype=pl.String)})
    con.register("wanted", wanted.unique().to_arrow())
    new = con.execute(f"SELECT {kind} FROM wanted ANTI JOIN {table} USING ({kind}) ORDER BY {kind}").pl()
    append(con, table, new.with_row_index(key, claim_keys(con, kind, len(new))))
    ids = con.execute(f"SELECT {kind}, {key} FROM {table} SEMI JOIN wanted USING ({kind})").pl()
    con.unregister("wanted")
    return wanted.join(ids, on=kind, how="left", maintain_order="left")[key]


def store_sequences(con: Connection, sequences: pl.DataFrame, **owner: str) -> pl.DataFrame:
    """Append them for `owner` (audit, dataset, capture), and return them with their keys."""
    keyed = sequences.with_row_index("sequence_key", claim_keys(con, "sequence", len(sequences)))
    append(con, "sequence_facts", keyed.with_columns(**{name: pl.lit(text) for name, text in owner.items()}))
    return keyed


def member_rows(sequences: pl.DataFrame) -> pl.DataFrame:
    """The rows by which a result lists them."""
    return sequences.select("sequence_key", pathway_key=pl.col("pathway_id").rank("dense") - 1).sort(
        "sequence_key"
    )


def store_chunk(con: Connection, chunk: Chunk, **owner: str) -> int:
    """Returns the number of rows. A sequence is also the record of progress, so it must commit with its triplets."""
    keys, units = store_sequences(con, chunk["sequences"], **owner)["sequence_key"], chunk["units"]
    token = intern(con, "token", units["token"])
    units = units.select("position", "gradient", sequence_key=keys[units["sequence"]], token_id=token)
    append(con, "gradient_facts", units)
    return len(keys) + len(units) + store_triplets(con, units, chunk["triplets"])


def store_triplets(con: Connection, units: pl.DataFrame, triplets: pl.DataFrame) -> int:
    """`source` and `target` number rows of `units`. Each column after `weight` is that of a lens.

    They go in order of source token, so that a slice of the medians can skip most of them. Ordering by target
    too would break up the runs that compress a triplet to under 7 bytes.
    """
    key, position, token = units["sequence_key"], units["position"].cast(pl.Int16), units["token_id"]
    triplets = triplets[np.argsort(token[triplets["source"]].to_numpy(), kind="stable")]
    source, target, weight, *lenses = triplets
    pairs = pl.DataFrame(
        {"sequence_key": key[source], "source_id": token[source], "target_id": token[target]}
    )
    placed = pairs.with_columns(weight, source_pos=position[source], target_pos=position[target])
    append(con, "triplet_facts", placed)
    lens_ids = intern(con, "lens", [lens.name for lens in lenses]) if lenses else ()
    for lens_id, lens in zip(lens_ids, lenses, strict=True):
        append(con, "lens_triplet_facts", pairs.with_columns(lens_id=lens_id, weight=lens))
    return len(pairs) * (1 + len(lenses))
