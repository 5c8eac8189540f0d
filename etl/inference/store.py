"""Writing inferred sequences, their triplets and their gradients as Arrow batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from attendb.etl.inference.counted import Indices, counted_pairs
from attendb.etl.tasks.cohort import Case
from attendb.schema.facts import claim_keys
from attendb.schema.queries import Connection, append

if TYPE_CHECKING:
    from attendb.models.attention.capture import Captured, Triplets


@dataclass(frozen=True)
class Sequences:
    """The details of a result that lists sequences."""

    n_pathways: int
    """Those with an audited sequence."""
    n_inferred: int = 0
    """The sequences that the model had to run on."""


@dataclass(frozen=True)
class Chunk:
    """Cases that were inferred together, and commit together."""

    cases: Sequence[Case]
    truncated: Sequence[bool]
    targets: Sequence[str | None]
    """Each case's best-ranked target, under the dataset's name for it."""
    captured: "Captured"


def intern(con: Connection, kind: str, texts: Sequence[str] | pl.Series) -> NDArray[np.int32]:
    """The id of each text in the dictionary of tokens or of lenses, which gains those that it lacks."""
    table, key = f"{kind}_facts", f"{kind}_id"
    wanted = pl.DataFrame({kind: pl.Series(texts, dtype=pl.String)})
    con.register("wanted", wanted.unique().to_arrow())
    new = con.execute(f"SELECT {kind} FROM wanted ANTI JOIN {table} USING ({kind}) ORDER BY {kind}").pl()
    append(con, table, new.with_row_index(key, claim_keys(con, kind, len(new))))
    ids = con.execute(f"SELECT {kind}, {key} FROM {table} SEMI JOIN wanted USING ({kind})").pl()
    con.unregister("wanted")
    return wanted.join(ids, on=kind, how="left", maintain_order="left")[key].to_numpy()


def store_chunk(con: Connection, chunk: Chunk, **owner: str) -> int:
    """Append a chunk for `owner` (audit, dataset, capture), and return the number of rows.

    A row of `sequence_facts` is also the record of progress, so it must commit with its triplets.
    """
    predictions, units, triplets = chunk.captured.sequences, chunk.captured.units, chunk.captured.triplets
    keys = np.arange(len(chunk.cases), dtype=np.int32) + claim_keys(con, "sequence", len(chunk.cases))
    sequences = pl.DataFrame(
        {
            "sequence_key": keys,
            "content": [case.content for case in chunk.cases],
            "sequence_id": [case.sequence_id for case in chunk.cases],
            "pathway_id": [case.pathway_id for case in chunk.cases],
            "target": pl.Series(chunk.targets, dtype=pl.String),
            "rank": predictions.rank,
            "probability": predictions.probability,
            "in_top_k": predictions.in_top_k,
            "correct": predictions.correct,
            "audited": predictions.audited,
            "truncated": chunk.truncated,
        }
    )
    append(
        con, "sequence_facts", sequences.with_columns(**{name: pl.lit(text) for name, text in owner.items()})
    )
    key, position, token = (
        keys[units.sequence],
        units.position.astype(np.int16),
        intern(con, "token", units.token),
    )
    gradients = {"sequence_key": key, "position": position, "token_id": token, "gradient": units.gradient}
    append(con, "gradient_facts", pa.table(gradients))
    store_triplets(con, key, position, token, triplets)
    return len(keys) + len(key) + len(triplets.source) * (1 + len(triplets.lenses))


def store_triplets(
    con: Connection, key: Indices, position: NDArray[np.int16], token: Indices, triplets: "Triplets"
) -> None:
    """Append the triplets between units, given each unit's sequence, position and token.

    They go in order of source token, which keeps the medians' groups in the cache. Ordering by target too
    would be faster still, but breaks up the runs that compress a triplet to under 7 bytes.
    """
    order = np.argsort(token[triplets.source], kind="stable")
    source, target = triplets.source[order], triplets.target[order]
    pairs: dict[str, NDArray[np.generic]] = {
        "sequence_key": key[source],
        "source_id": token[source],
        "target_id": token[target],
        "counted": counted_pairs(key, token, source, target),
    }
    positions = {"source_pos": position[source], "target_pos": position[target]}
    append(con, "triplet_facts", pa.table({**pairs, **positions, "weight": triplets.weight[order]}))
    lenses = intern(con, "lens", list(triplets.lenses)) if triplets.lenses else ()
    for lens, weights in zip(lenses, triplets.lenses.values(), strict=True):
        columns = {"lens_id": np.full(len(weights), lens), "weight": weights[order]}
        append(con, "lens_triplet_facts", pa.table({**pairs, **columns}))
