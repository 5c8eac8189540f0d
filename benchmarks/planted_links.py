"""Does a BEHRT that attendb trains with its defaults, on 8,000 synthetic patients, learn the planted raising links?"""

import sys
import tempfile
from pathlib import Path

import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.links import World
from support.studies import rows, run, write_study

STUDY = """
datasets.stays = { format = "visits", path = "visits.parquet", codes = "verbatim" }
models.m = { kind = "behrt", dataset = "stays" }
effects.e = { model = "m", experts.planted = { path = "planted.csv", directed = true } }
"""


def measure(quick: bool) -> dict[str, float]:
    world = World()
    planted = pl.DataFrame(world.links(), ["source", "target"], orient="row")
    with tempfile.TemporaryDirectory() as scratch:
        visits = world.visits(100 if quick else 8000)
        run(study := write_study(Path(scratch), STUDY, visits_parquet=visits, planted_csv=planted))
        [(auroc, direction)] = rows(
            study, "SELECT auroc, direction FROM link_scores WHERE measure = 'effect'"
        )
    return {"planted_auroc": auroc, "planted_direction": direction}
