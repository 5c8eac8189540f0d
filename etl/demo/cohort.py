"""A synthetic cohort with real ICD-10 codes and planted links, and imperfect reference graphs of those links."""

import random
from datetime import date, timedelta
from itertools import combinations

import polars as pl

# Codes are linked when they share a cluster. A visit is an episode of one cluster.
CLUSTERS = {
    "pregnancy": ["Z34", "Z35", "O21", "O24", "O26", "O99"],
    "metabolic": ["E11", "E66", "E78", "R73", "K76", "G47"],
    "kidney": ["N17", "N18", "N28", "R80", "D63", "E87"],
    "heart": ["I20", "I21", "I25", "I48", "I50", "R07"],
    "airways": ["J18", "J20", "J30", "J44", "J45", "R06"],
    "mood": ["F10", "F32", "F33", "F41", "F43", "F51"],
    "joints": ["M16", "M17", "M19", "M25", "M54", "M79"],
    "stomach": ["K21", "K25", "K29", "K30", "K44", "R10"],
    "skin": ["L20", "L23", "L29", "L30", "L40", "L50"],
    "eyes": ["H04", "H25", "H26", "H35", "H40", "H52"],
}
# The chance that the visit after an episode brings a first diagnosis of hypertension.
HYPERTENSION_AFTER = {"metabolic": 0.55, "kidney": 0.45, "heart": 0.3}
HYPERTENSION_OTHERWISE = 0.02
DELIVERIES = {"O80": 12, "O81": 2, "O82": 5, "O83": 1, "O84": 1}


def _episode(rng: random.Random, cluster: str) -> list[str]:
    return rng.sample(CLUSTERS[cluster], rng.randint(2, 4))


def _history(rng: random.Random, pregnant: bool) -> list[list[str]]:
    own = rng.sample([name for name in CLUSTERS if name != "pregnancy"], rng.randint(3, 5))
    visits: list[list[str]] = []
    hypertensive = False
    for cluster in rng.choices(own, k=rng.randint(3, 7)):
        visits.append(_episode(rng, cluster))
        risk = HYPERTENSION_AFTER.get(cluster, HYPERTENSION_OTHERWISE)
        if not hypertensive and len(visits) >= 3 and rng.random() < risk:
            hypertensive = True
            visits.append(["I10" if rng.random() < 0.93 else "I11"])
    if pregnant:
        visits += [_episode(rng, "pregnancy") for _ in range(rng.randint(1, 2))]
        visits.append([*rng.choices(list(DELIVERIES), list(DELIVERIES.values())), "Z37"])
    return visits


def synthetic_visits(patients: int, seed: int) -> pl.DataFrame:
    """One row for each code of each visit: patient_id, sex, birth_date, date, code."""
    rng = random.Random(seed)
    rows = []
    for number in range(patients):
        sex = rng.choice("FM")
        pregnant = sex == "F" and rng.random() < 0.5
        day = date(2015, 1, 1) + timedelta(rng.randrange(1000))
        born = day - timedelta(rng.randrange(18 * 365, (36 if pregnant else 75) * 365))
        for visit in _history(rng, pregnant):
            day += timedelta(rng.randint(20, 200))
            rows += [(f"synthetic-{number:06}", sex, born, day, code) for code in visit]
    return pl.DataFrame(rows, ["patient_id", "sex", "birth_date", "date", "code"], orient="row")


def synthetic_reference(found: float, invented: float, seed: int) -> pl.DataFrame:
    """A graph with the share `found` of the planted links, and the share `invented` of all other pairs."""
    rng = random.Random(seed)
    cluster_of = {code: name for name, codes in CLUSTERS.items() for code in codes}
    pairs = [
        (a, b)
        for a, b in combinations(sorted(cluster_of), 2)
        if rng.random() < (found if cluster_of[a] == cluster_of[b] else invented)
    ]
    return pl.DataFrame(pairs, ["source", "target"], orient="row")
