"""From the arrays that a mi-RIM model gives back to rows that name their modules and tokens."""

from collections.abc import Sequence

import polars as pl

from attendb.models.mirim.config import MirimConfig
from attendb.models.mirim.document import OUTCOMES, Ablation, Columns, Document

_CASE = ["document", "direction", "position", "module"]


def _named(columns: Columns, config: MirimConfig) -> pl.DataFrame:
    """The table, with names in place of the indices of modules, directions and outcomes."""
    names = {
        "module": [module.name for module in config.modules],
        "direction": config.directions,
        "outcome": OUTCOMES,
    }
    return pl.DataFrame(
        pl.Series(column, names[column]).gather(values) if column in names else pl.Series(column, values)
        for column, values in columns.items()
    )


def _tokens(documents: Sequence[Document]) -> pl.DataFrame:
    rows = [
        (index, position, token, *offsets)
        for index, document in enumerate(documents)
        for position, (token, offsets) in enumerate(zip(document.tokens, document.offsets, strict=True))
    ]
    whole = pl.Int32
    schema = {
        "document": whole,
        "position": whole,
        "token": pl.String,
        "start_char": whole,
        "end_char": whole,
    }
    return pl.DataFrame(rows, schema=schema, orient="row")


def ablation_tables(
    ablation: Ablation,
    answers: pl.DataFrame,
    documents: Sequence[Document],
    config: MirimConfig,
    identities: pl.DataFrame,
) -> dict[str, pl.DataFrame]:
    """The rows of each stored table. `identities` has a row for each document, with its `document_key`."""
    predictions, tokens = ablation.predictions, _tokens(documents)
    activations = _named(predictions.activations, config).join(_named(ablation.cases, config), _CASE, "left")
    tables = {
        "ablated_token_facts": tokens.join(_named(ablation.tokens, config), ["document", "position"]),
        "ablated_answer_facts": answers,
        "activation_facts": activations.join(
            _hits(tokens, documents), ["document", "position", "module"], "left"
        ),
        "case_count_facts": _named(ablation.counts, config).with_columns(
            pl.col("position").replace(-1, None)
        ),
        "module_off_facts": _named(ablation.module_off, config),
    }
    keys = identities["document_key"]
    tables = {
        table: rows.with_columns(keys.gather(rows["document"])).drop("document")
        for table, rows in tables.items()
    }
    labels = pl.DataFrame(predictions.labels).rename({"label": "predicted_label"})
    totals = (
        pl.DataFrame(ablation.documents).join(labels, "document", "left").sort("document").drop("document")
    )
    gold = pl.Series("label", [document.label for document in documents], pl.String)
    return tables | {"ablated_document_facts": identities.hstack(totals).with_columns(gold)}


def _hits(tokens: pl.DataFrame, documents: Sequence[Document]) -> pl.DataFrame:
    empty = tokens.select("document", "position", module=pl.lit(""), hit=False).clear()
    frames = (
        tokens.select(
            "document",
            "position",
            module=pl.lit(name),
            hit=pl.Series([hit for document in documents for hit in document.hits[name]], dtype=pl.Boolean),
        )
        for name in documents[0].hits
    )
    return pl.concat([empty, *frames])
