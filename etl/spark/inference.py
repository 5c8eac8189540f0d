"""Inference on the executors. Each writes its chunks as folders of Parquet, which the driver stores as they appear."""

import io
import pickle
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl

from attendb.errors import AttendbError, StudyError
from attendb.etl.inference.inferrer import CHUNK_SEQUENCES
from attendb.etl.inference.store import Chunk, Worker
from attendb.etl.runs import Unit
from attendb.etl.spark.session import spark_session, work_folder
from attendb.etl.spark.settings import Spark
from attendb.etl.tasks import CaseFile
from attendb.schema.warehouse import owner_only

if TYPE_CHECKING:
    from pyspark import Broadcast, SparkContext

POLL_SECONDS = 0.2


def pack(inferrer: Worker) -> bytes:
    from pyspark import cloudpickle  # unlike pickle, it carries a class that the user's own file defined

    packed = io.BytesIO()
    try:
        if torch := sys.modules.get("torch"):
            torch.save(inferrer, packed, pickle_module=cloudpickle)
        else:
            cloudpickle.dump(inferrer, packed)  # type: ignore[no-untyped-call]
    except Exception as error:
        raise StudyError(
            f"The model cannot be sent to Spark's executors: {error}. Make it picklable, or remove `engine`."
        ) from error
    return packed.getvalue()


@lru_cache(maxsize=1)
def unpack(packed: "Broadcast[bytes]", device: str) -> Worker:
    """Once for each worker process, onto the device that its own machine has."""
    if not packed.value.startswith(b"PK"):  # torch's files are zip archives
        return cast(Worker, pickle.loads(packed.value))
    import torch

    from attendb.models.device import pick_device

    return cast(Worker, torch.load(io.BytesIO(packed.value), pick_device(device), weights_only=False))


@dataclass(frozen=True)
class Job:
    """All that an executor needs."""

    model: "Broadcast[bytes]"
    device: str
    cases: CaseFile
    task_sequences: int
    finished: Path
    version: str

    def task(self, start: int) -> AttendbError | None:
        """Infer one slice of the cases. An error that a retry cannot cure is returned rather than raised."""
        try:
            self._check()
            cases = self.cases.read(start, start + self.task_sequences)
            with owner_only():
                for index, chunk in enumerate(unpack(self.model, self.device).chunks(cases)):
                    attempt = Path(tempfile.mkdtemp(dir=self.finished.parent))
                    for table, rows in chunk.items():
                        rows.write_parquet(attempt / table)
                    # Every attempt gives a chunk the same name, so the driver can take it exactly once.
                    with suppress(OSError):  # another attempt came first; the driver checks the total
                        attempt.rename(self.finished / f"{start}-{index}")
        except AttendbError as error:
            return error
        return None

    def _check(self) -> None:
        if version("attendb") != self.version:
            raise StudyError(
                f"spark.python: an executor has attendb {version('attendb')}, and the driver {self.version}. "
                "Install the same release on both."
            )
        try:
            self.cases.path.open("rb").close()
        except OSError as error:
            raise StudyError(
                f"spark.path: an executor cannot read {self.finished.parent}: {error.strerror}. "
                "Mount the folder there under the same path, and run the executors as your own user."
            ) from None


def _finished_parts(context: "SparkContext", job: Job) -> Generator[Path, None, None]:
    """Run the job, and yield each part once while it runs. Closing the iterator cancels the job."""
    group = secrets.token_hex(8)

    def submit() -> list[AttendbError | None]:
        starts = range(0, job.cases.count, job.task_sequences)
        context.setJobGroup(group, "attendb inference", interruptOnCancel=True)
        return context.parallelize(starts, len(starts)).map(job.task).collect()

    taken: set[Path] = set()
    with ThreadPoolExecutor(1) as pool:
        running, over = pool.submit(submit), False
        try:
            while not over:
                over = bool(wait([running], POLL_SECONDS).done)
                fresh = set(job.finished.iterdir()) - taken
                taken |= fresh
                yield from sorted(fresh)
        finally:
            while not running.done():
                context.cancelJobGroup(group)
                wait([running], POLL_SECONDS)
    for error in filter(None, running.result()):
        raise error


def frames_on_spark(
    cluster: Spark, unit: Unit, worker: Worker, pending: CaseFile, store: Callable[[Chunk], int]
) -> None:
    """`store` commits a chunk, and says how many of `pending` that was."""
    workspace, label = unit.workspace, f"Inferring {unit.name} on Spark"
    packed, done = pack(worker), 0
    with work_folder(workspace, cluster) as work, spark_session(cluster) as spark:
        context = spark.sparkContext
        job = Job(
            model=context.broadcast(packed),
            device=unit.settings.device,
            cases=replace(pending, path=shutil.copyfile(pending.path, work / "cases.parquet")),
            task_sequences=min(CHUNK_SEQUENCES, -(-pending.count // context.defaultParallelism)),
            finished=work / "finished",
            version=version("attendb"),
        )
        job.finished.mkdir()
        workspace.progress(label, done, pending.count)
        with closing(_finished_parts(context, job)) as parts:
            for part in parts:
                read = partial(pl.read_parquet, glob=False, hive_partitioning=False)
                done += store({table.name: read(table) for table in part.iterdir()})
                shutil.rmtree(part)
                workspace.progress(label, done, pending.count)
        job.model.destroy()
    if done != pending.count:
        raise AttendbError(
            f"Spark finished, but only {done:,} of {pending.count:,} sequences reached {work.parent}. "
            "Run again: finished sequences are kept."
        )
