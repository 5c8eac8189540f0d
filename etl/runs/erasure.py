"""Removing people who have left the data from every table and file that outlived their dataset's load."""

from collections.abc import Iterator

from attendb.etl.runs.queries import SQL
from attendb.etl.runs.results import delete_results, tables_with
from attendb.etl.runs.workspace import Workspace
from attendb.schema.queries import Connection, execute, identifier, scalar


def delete_sequences(con: Connection, query: str, **parameters: object) -> int:
    """Delete the sequences whose keys the file `query` selects, from every table that refers to them."""
    execute(con, f"CREATE OR REPLACE TEMP TABLE doomed AS {SQL.text(query)}", parameters)
    count = int(scalar(con, "SELECT count(*) FROM doomed"))
    if count:
        for table in sorted(tables_with(con, "sequence_key")):
            con.execute(
                f"DELETE FROM {identifier(table)} WHERE sequence_key IN (SELECT sequence_key FROM doomed)"
            )
    return count


def erase_departed(con: Connection, always: bool = False) -> None:
    """Remove people who left a dataset from results that this run did not rebuild.

    Those are results whose unit failed, was passed over by --only, or is no longer in the study. They keep
    their aggregates, and lose their fingerprint so that they are never reused with rows missing.
    """
    SQL.run(con, "runs/outdate_orphans")
    if always or scalar(con, "SELECT count(*) FROM result_facts WHERE fingerprint = ''"):
        delete_sequences(con, "runs/departed_sequences")
        for query in ("departed_documents", "erase_cohorts", "erase_scores"):
            SQL.run(con, f"runs/{query}")


def erase_unnamed(con: Connection, workspace: Workspace) -> list[str]:
    """Remove the rows that no run would erase a patient from, since the study no longer names their source.

    Returns what went, in words.
    """
    study = workspace.study
    loads = con.execute("SELECT result_id, name, state FROM result_facts WHERE kind = 'dataset'").fetchall()
    delete_results(
        con, [id_ for id_, name, state in loads if name not in study.datasets or state != "current"]
    )
    SQL.run(con, "runs/outdate_orphans")
    audits = SQL.frame(con, "runs/unnamed_audits", named=list(study.audits))["audit"].to_list()
    delete_sequences(con, "runs/audit_sequences", audits=audits)
    con.execute(
        "UPDATE result_facts SET fingerprint = '' WHERE kind = 'audit' AND list_contains(?, name)", [audits]
    )
    erase_departed(con, always=True)
    SQL.run(con, "runs/unused_tokens")
    datasets = sorted({name for _, name, _ in loads} - study.datasets.keys())
    return [*(f"dataset {name}" for name in datasets), *(f"sequences of the audit {name}" for name in audits)]


def erase_vectors(workspace: Workspace) -> None:
    """Keep an encoder's cached vectors only for texts that the warehouse still holds."""
    folders = [folder for folder in (workspace.warehouse.folder / "vectors").glob("*") if folder.is_dir()]
    if not folders:
        return
    from attendb.etl.texts.tokens import tokenize
    from attendb.models.mirim.vector_cache import VectorCache, text_key

    def texts() -> Iterator[list[str]]:
        with workspace.warehouse.read() as con:
            for batch in con.execute("SELECT DISTINCT text, tokenizer FROM document_facts").to_arrow_reader(
                10_000
            ):
                yield from ([token.text for token in tokenize(**row)] for row in batch.to_pylist())

    wanted = set(map(text_key, texts()))
    for folder in folders:
        VectorCache(folder).keep_only(wanted)
