"""The stored tables, one module to a subject. Analysts use the views instead."""

import importlib
import pkgutil

from attendb.schema.tables.base import metadata

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["metadata"]
