"""G and the median gradients on the cluster, from the same SQL files as in the warehouse."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from attendb.analytics.medians import MEDIAN, statistic_file
from attendb.analytics.queries import SQL as STATISTICS
from attendb.etl.runs.parquet import write_parquet
from attendb.etl.runs.queries import SQL
from attendb.etl.runs.workspace import Workspace
from attendb.etl.spark.folder import PARTS, match_parts, shared_folder, work_folder
from attendb.etl.spark.parts import export_parts
from attendb.etl.spark.session import spark_session
from attendb.etl.spark.settings import Spark

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

LARGEST_PAIR = 2_000_000  # Spark's median also keeps a pair's weights in memory, so larger pairs are ranked
PAIR = ["source_id", "target_id"]


def _query(spark: "SparkSession", file: str, **parameters: object) -> "DataFrame":
    import sqlglot

    [query] = sqlglot.transpile(STATISTICS.text(file), read="duckdb", write="spark", comments=False)
    return spark.sql(query, args=parameters)


def _read(spark: "SparkSession", paths: Sequence[Path]) -> "DataFrame":
    # Hadoop takes a path for a pattern, and one without a scheme for the cluster's own file system.
    return spark.read.parquet(*("file://" + re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", str(path)) for path in paths))


def _medians(spark: "SparkSession", triplets: "DataFrame", min_pathways: int) -> "DataFrame":
    counted = "counted" in triplets.columns and triplets.where("counted IS NULL").isEmpty()

    def summary(rows: "DataFrame", fits: bool) -> "DataFrame":
        rows.createOrReplaceTempView("triplets")
        return _query(
            spark, statistic_file(MEDIAN, fits, counted), min_pathways=min_pathways, quantile=MEDIAN
        )

    large = triplets.groupBy(PAIR).count().where(f"count > {LARGEST_PAIR:d}").select(PAIR)
    if large.isEmpty():
        return summary(triplets, fits=True)
    large = large.hint("broadcast")
    return summary(triplets.join(large, PAIR, "anti"), fits=True).unionByName(
        summary(triplets.join(large, PAIR, "semi"), fits=False)
    )


@contextmanager
def spark_medians(
    cluster: Spark, workspace: Workspace, relations: Sequence[str], sequences: int, min_pathways: int
) -> Iterator[Path]:
    """A folder with a subfolder of Parquet medians for each of the SQL files `relations`."""
    parts = shared_folder(workspace, cluster) / PARTS
    with work_folder(workspace, cluster) as work, spark_session(cluster) as spark:
        with workspace.warehouse.read() as con:
            match_parts(con, parts)
            export_parts(con, sequences, work, parts)
            write_parquet(con, SQL.text("spark/members"), work / "members.parquet", {"sequences": sequences})
        members = _read(spark, [work / "members.parquet"])
        members.createOrReplaceTempView("member_facts")
        used = [parts / name for (name,) in members.select("part").distinct().collect()]
        # The files only group by token ids, so the tokens' text can stand in for them.
        ids = {"source": "source_id", "target": "target_id", "token": "token_id"}
        for table in ("triplet", "gradient"):
            rows = _read(spark, [part / f"{table}s.parquet" for part in used])
            rows.withColumnsRenamed(ids).createOrReplaceTempView(f"{table}_facts")
        for relation in relations:
            medians = _medians(spark, _query(spark, relation, sequences=sequences), min_pathways)
            medians.withColumnsRenamed({id_: name for name, id_ in ids.items()}).write.parquet(
                f"file://{work / relation}"
            )
        yield work
