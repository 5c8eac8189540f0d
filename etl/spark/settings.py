"""The `[spark]` section."""

import re
from pathlib import Path

from pydantic import Field, field_validator

from attendb.etl.study.base import Section, StudyPath


class Spark(Section):
    """The cluster to use when `engine = "spark"`."""

    master: str = Field(default="local[*]", min_length=1)
    """Any master URL, such as `spark://host:7077` or `yarn`."""
    path: StudyPath | None = None
    """A private folder that every executor mounts under this same path. Default: beside the warehouse."""
    python: str | None = Field(default=None, min_length=1)
    """The executors' Python, with the same attendb installed. Default: `PYSPARK_PYTHON`, or else the driver's."""
    config: dict[str, str | int | float | bool] = {}
    """Further Spark properties, with their names in quotes: `{ "spark.executor.memory" = "8g" }`."""
    allow_unencrypted: bool = False
    """Use other machines although `config` does not encrypt the traffic between them."""

    @field_validator("path", mode="before")
    @classmethod
    def _mounted(cls, path: object) -> object:
        if isinstance(path, str | Path) and re.match(r"\w{2,}:/", str(path)):
            raise ValueError(
                "give a folder, not a URL. Mount the storage on the driver and on every executor"
            )
        return path

    @field_validator("config", mode="before")
    @classmethod
    def _flat(cls, config: object) -> object:
        if isinstance(config, dict) and any(isinstance(value, dict) for value in config.values()):
            raise ValueError('put each property\'s name in quotes, as in "spark.executor.memory" = "8g"')
        return config
