"""How often the effect graph's findings are right, on synthetic patients and models with known flaws.

Each cohort has 2,000 patients whom no model has seen. The planted models are linear, so their answers and deletions are
worked out here as whole arrays; screening, fits and findings are a run's own. tests/etl/effects has whole runs.
"""

import sys
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import log_softmax

from attendb.analytics.effects.data_effect import FALSE_DISCOVERIES, SAYS, SHOWS, Target
from attendb.analytics.effects.landmarks import Landmarks
from attendb.analytics.queries import SQL
from attendb.models.effects.deletion import deletions, effects
from attendb.models.effects.outputs import Outputs
from attendb.models.history import History

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.links import Linear, Stays, World, tally, untrained_behrt

SEEDS = 10
WORLDS = {
    "plain": World,
    "awkward": lambda seed: World(seed, awkward=True),
    "softmax": lambda seed: World(seed, softmax=True),
    "outcome": Stays,
}
CONFIDENCE = {"right": 1, "too sure": 2.5, "timid": 0.4, "blind": 1}


def _visit_rows(world: World, patients: int) -> pl.DataFrame:
    visits = world.visits(patients).group_by("patient_id", "sex", "age_days", maintain_order=True).agg("code")
    rows, earlier = [], None
    for patient, sex, age, codes in visits.iter_rows():
        if earlier and earlier[0] == patient:
            rows.append((*earlier, sorted(set(codes) - set(earlier[4]))))
            earlier = patient, sex, age, earlier[3] + 1, earlier[4] + codes
        else:
            earlier = patient, sex, age, 1, codes
    return pl.DataFrame(
        dict(zip(["id", "sex", "age", "n_visits", "held", "arrived"], zip(*rows, strict=True), strict=True))
    )


def _label_rows(world: Stays, patients: int) -> pl.DataFrame:
    events, labels = world.tables(patients)
    token = pl.coalesce(pl.format("LAB//{}//Q{}", "code", (5 * pl.col("value")).cast(int) + 1), "code")
    rows = labels.join(events.group_by("patient_id").agg(held=token), "patient_id").sort(
        "patient_id", "age_days"
    )
    arrived = pl.when("label").then(["event"]).otherwise(pl.lit([], pl.List(str)))
    return rows.select("held", id="patient_id", sex=pl.lit("F"), age="age_days", n_visits=1, arrived=arrived)


def _landmarks(rows: pl.DataFrame, tokens: list[str]) -> Landmarks:
    facts = rows.select(
        "sex",
        pathway=pl.col("id").rle_id().cast(int),
        stratum=pl.struct("sex", pl.col("age") // 3652.5).rank("dense") - 1,
        log_codes=pl.col("held").list.len().log(),
        log_visits=pl.col("n_visits").log(),
    )
    held, arrived = (
        rows.select(pl.col(name).list.contains(x).alias(x) for x in tokens) for name in ("held", "arrived")
    )
    everyone = facts.select("pathway", attribute=pl.lit("sex"), subgroup="sex")
    return Landmarks(
        facts, tokens, *(sparse.csr_array(x.to_numpy() * 1.0) for x in (held, arrived)), everyone
    )


def _links(world: World | Stays, model: Linear, rows: pl.DataFrame, landmarks: Landmarks) -> pl.DataFrame:
    table, softmax = model.table.detach().double().numpy(), not model.multi_label
    held = landmarks.held.toarray() > 0
    gone, held = held[:, [landmarks.place[x] for x in model.labels]], held[:, : len(world.codes)]
    logits = table[0] + held @ table[1:] + np.outer(rows["age"] / 7305 - 2.5, model.ageing.detach())

    def answers(logits: np.ndarray, gone: np.ndarray) -> np.ndarray:
        return np.where(gone, np.nan, log_softmax(np.where(gone, -np.inf, logits), 1) if softmax else logits)

    drawn = rows.with_row_index().sample(fraction=1, shuffle=True, seed=world.seed).unique("id", keep="first")
    chosen, references = drawn["index"].to_numpy(), {x: own[2] for own in model.exclusive for x in own}
    links = []
    for place, source in enumerate(world.codes):
        own, reference = chosen[held[chosen, place] & (held[chosen].sum(1) > 1)], references.get(source)
        deleted = logits[own] - table[1 + place] + (table[model.ids[reference]] if reference else 0)
        found = answers(logits[own], gone[own]) - answers(deleted, gone[own])
        counts = np.isfinite(found).sum(0) * (reference != source)
        links += [
            (source, x, total / n)
            for x, total, n in zip(model.labels, np.nansum(found, 0), counts, strict=True)
            if n >= 5
        ]
    means, intact = (
        pl.DataFrame(links, ["source", "target", "model_effect"], orient="row"),
        answers(logits, gone),
    )
    women_only, rivals = [world.codes[x] for x in getattr(world, "women_only", ())], landmarks.arrived.sum(1)
    fitted = pl.concat(
        Target(
            landmarks, name, intact[:, place], "probability" if softmax else "odds", rivals if softmax else None,
            ["M"] * (name in women_only), references,
        ).tested(means.filter(target=name))
        for place, name in enumerate(model.labels)
    ).with_columns(**dict.fromkeys(("reference", "n_pathways", "n_smallest", "n_both", "pmi"), 0))  # fmt: skip
    with duckdb.connect() as con:
        con.register("fitted", fitted.to_arrow())
        return SQL.frame(con, "effects/findings", says=SAYS, shows=SHOWS, rate=FALSE_DISCOVERIES)


def _strongest_untrained(world: World, rows: pl.DataFrame) -> float:
    """The largest effect of a fresh BEHRT on any one of 20 patients, which no mean can exceed."""
    model, some = untrained_behrt(world), rows.sample(20, seed=0).select("held", "age").rows()
    changed = [deletions(model, History([held], [age]), {}) for held, age in some]
    outputs = Outputs({label: place for place, label in enumerate(model.labels)}, model.labels)
    return float(np.nanmax(np.abs(np.concatenate(effects(model, changed, outputs)))))


def counted(kind: str, seed: int, patients: int = 2000) -> Counter[str]:
    world, counts = WORLDS[kind](seed), Counter[str]()
    rows = _label_rows(world, patients) if isinstance(world, Stays) else _visit_rows(world, patients)
    landmarks = _landmarks(rows, [*world.codes, "event"])
    found = (_links(world, world.model(name), rows, landmarks) for name in ("flawed", "right"))
    flawed, right = (
        {(a, b): x for a, b, x in own.select("source", "target", "finding").rows()} for own in found
    )
    for finding, (planted, named, correct) in tally(world.expected, flawed).items():
        counts.update({f"{finding} planted": planted, f"{finding} named": named, f"{finding} right": correct})
    counts.update(f"right model {finding}" for finding in right.values())
    counts["untrained says"] = _strongest_untrained(world, rows) >= np.log(SAYS)
    return counts


def doubling(seed: int, patients: int = 2000) -> list[float]:
    """The data's effect of a code that doubles the odds, under each of `CONFIDENCE`."""
    world = Stays(seed)
    place = int(np.flatnonzero(world.truth == 0)[0])
    world.truth[place], found = np.log(2), []
    rows = _label_rows(world, patients)
    landmarks = _landmarks(rows, [*world.codes, "event"])
    for name, factor in CONFIDENCE.items():
        world.belief = factor * world.truth
        world.belief[place] *= name != "blind"
        links = _links(world, world.model("flawed"), rows, landmarks).filter(source=world.codes[place])
        found.append(links.select(pl.coalesce("data_effect", "screened")).item())
    return found


def measure(quick: bool) -> dict[str, float]:
    found = np.array([doubling(seed, 300 if quick else 2000) for seed in range(1 if quick else SEEDS)])
    figures = {
        f"doubling: {name}": float(np.exp(x)) for name, x in zip(CONFIDENCE, found.mean(0), strict=True)
    }
    figures["doubling: widest ratio in a cohort"] = float(np.exp(np.ptp(found, axis=1).max()))
    for kind in WORLDS:
        total = Counter[str]()
        for seed in range(1 if quick else SEEDS):
            total.update(counted(kind, seed, 300 if quick else 2000))
        figures |= {f"{kind}: {name}": float(count) for name, count in sorted(total.items())}
    return figures
