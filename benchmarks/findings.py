"""How often the effect graph's findings are right, on synthetic patients and models with known flaws.

Each cohort has 2,000 patients whom no model has seen, and goes through a real run.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.links import Stays, World, findings_in, tally, untrained_behrt

WORLDS = {
    "plain": World,
    "awkward": lambda seed: World(seed, awkward=True),
    "softmax": lambda seed: World(seed, softmax=True),
    "outcome": Stays,
}


def counted(kind: str, seed: int, patients: int = 2000) -> Counter[str]:
    world, counts = WORLDS[kind](seed), Counter[str]()
    models = {name: world.model(name) for name in ("flawed", "right")}
    if kind == "plain":
        models |= {"constant": world.model("constant"), "untrained": untrained_behrt(world)}
    with tempfile.TemporaryDirectory() as scratch:
        found = findings_in(world, Path(scratch), patients, models, ["constant", "untrained"])
    for finding, (planted, named, right) in tally(world.expected, found.pop("flawed")).items():
        counts.update({f"{finding} planted": planted, f"{finding} named": named, f"{finding} right": right})
    counts.update(f"right model {x}" for x in found.pop("right").values())
    counts.update(
        f"{name} says" for name, own in found.items() for x in own.values() if x not in ("none", "missed")
    )
    return counts


def measure(quick: bool) -> dict[str, float]:
    figures = {}
    for kind in WORLDS:
        total = Counter[str]()
        for seed in range(1 if quick else 20):
            total.update(counted(kind, seed, 300 if quick else 2000))
        figures |= {f"{kind}: {name}": float(count) for name, count in sorted(total.items())}
    return figures
