import random
from collections import Counter

import polars as pl

from attendb.analytics.disclosure.cohorts import Cohorts, hashed

KEY = b"k" * 32
FLOOR = 3


def cohort(histories, key=KEY):
    rows = {
        "pathway_id": list(histories),
        "membership": [""] * len(histories),
        "inputs": list(histories.values()),
    }
    return hashed(pl.DataFrame(rows, dict.fromkeys(rows, pl.String)), key)


def plain_judgement(new, disclosed):
    if new in disclosed:
        return "known"
    for old in disclosed:
        joined_or_left = len(new.keys() ^ old.keys())
        differing = sum(new.get(person) != old.get(person) for person in {*new, *old})
        if len(old) >= FLOOR and (0 < joined_or_left < FLOOR or 0 < differing < FLOOR):
            return "too close"
    return "new"


def test_each_cohort_is_measured_against_all_that_were_disclosed():
    rng, cohorts, disclosed, findings = random.Random(0), Cohorts(), [], Counter()
    for _ in range(120):
        histories = dict(rng.choice(disclosed or [{}]))
        for person in rng.sample("abcdefghijklmnop", rng.choice([0, 1, 2, 3, 4, 8])):
            histories[person] = rng.choice(["x", "y", None])
        histories = {person: history for person, history in histories.items() if history}
        finding = cohorts.judge(cohort(histories), FLOOR)
        assert finding == plain_judgement(histories, disclosed)
        findings[finding] += 1
        if finding == "new":
            cohorts = cohorts.adding(cohort(histories))
            disclosed.append(histories)
    assert len(findings) == 3 and min(findings.values()) > 10


def test_storage_grows_with_change_only():
    first = {f"p{number}": "x" for number in range(50)}
    cohorts = Cohorts().adding(cohort(first)).adding(cohort(first | {"q": "x"}))
    assert len(cohorts.spells) == 2 * 51


def test_hashes_depend_on_the_key_and_do_not_link_equal_histories():
    histories = {"a": "x", "b": "x"}
    ours, theirs = cohort(histories), cohort(histories, b"another key")
    assert not set(ours["pathway"]) & set(theirs["pathway"])
    assert ours.filter(respect="inputs")["content"].n_unique() == 2
