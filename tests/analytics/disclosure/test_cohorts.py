import random
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

from attendb.analytics.disclosure.cohorts import Cohort, Series, distance
from attendb.analytics.disclosure.control import disclose
from attendb.analytics.disclosure.ledger import open_ledger
from attendb.errors import AttendbError
from attendb.schema.warehouse import Warehouse

KEY = b"k" * 32
UNIT = ("audit", "a")


def cohort(people, key=KEY):
    """From each person's records, one to a letter."""
    rows = [(person, record) for person, records in people.items() for record in records]
    return Cohort("cohort", pl.DataFrame(rows, {"pathway_id": str, "content": str}, orient="row"), key)


def fewest_owners(people, records):
    """By trying every group."""
    for size in range(len(people) + 1):
        if any(records <= Counter("".join(group)) for group in combinations(people.values(), size)):
            return size
    raise AssertionError


def plain_distance(new, old):
    ours, theirs = (Counter("".join(people.values())) for people in (new, old))
    if ours == theirs:
        return 0
    pairs = [(Counter(new.get(person, "")), Counter(old.get(person, ""))) for person in {*new, *old}]
    distances = [sum(a != b for a, b in pairs), len(new.keys() ^ old.keys()) or 99]
    if sum((a & b).total() for a, b in pairs) < (ours & theirs).total():
        distances.append(max(fewest_owners(new, ours - theirs), fewest_owners(old, theirs - ours)))
    return min(distances)


def changed(people, rng, longest):
    people = dict(people)
    for person in rng.sample("abcdefghijkl", rng.choice([0, 1, 2, 3, 4, 8])):
        people[person] = "".join(rng.choices("RSTUVWXYZ0123456789", k=rng.randint(0, longest)))
    if rng.random() < 0.25:
        people = dict(zip(rng.sample("abcdefghijkl", len(people)), people.values(), strict=True))
    return {person: records for person, records in people.items() if records}


def test_each_cohort_is_measured_against_all_that_any_unit_disclosed_under_any_floor(tmp_path):
    rng, disclosed, findings = random.Random(0), [], Counter()
    with open_ledger(Warehouse(tmp_path / "w.duckdb")) as ledger:
        for _ in range(90):
            people, floor = changed(rng.choice(disclosed or [({}, 0)])[0], rng, 1), rng.choice([2, 3])
            distances = [(plain_distance(people, old), max(floor, then)) for old, then in disclosed]
            known = any(apart == 0 for apart, _ in distances)
            expected = (
                "known" if known else "held" if any(apart < least for apart, least in distances) else "new"
            )
            rival = ledger.admit(("audit", rng.choice("xyz")), [cohort(people)], floor)
            assert (rival is not None) == (expected == "held")
            findings[expected] += 1
            if rival is None and len(people) >= floor and people not in [old for old, _ in disclosed]:
                disclosed.append((people, floor))
    assert len(findings) == 3 and min(findings.values()) > 10


def test_with_several_records_a_person_the_distance_is_never_overstated():
    rng, people, exact = random.Random(1), {}, 0
    for _ in range(150):
        old, people = people, changed(people, rng, 4)
        found, plain = distance(cohort(people), cohort(old).rows), plain_distance(people, old)
        assert found <= plain and bool(found) == bool(plain)
        exact += found == plain
    assert exact > 130


def test_one_more_person_is_noticed_when_documents_are_grouped_anew():
    documents = {f"d{number}": chr(65 + number) for number in range(24)}
    patients = {"p": "ABCDEFGH", "q": "IJKLMNOP", "r": "QRSTUVWX"}
    assert distance(cohort(patients), cohort(documents).rows) == 0
    assert distance(cohort(patients | {"s": "abcdefg"}), cohort(documents).rows) == 1


def test_edited_texts_without_ids_count_once():
    def texts(letters):
        return cohort({f"{ord(letter):016x}": letter for letter in letters})

    assert distance(texts("abcdefXYZ"), texts("abcdefghi").rows) == 3


def test_a_unit_is_recorded_whole_or_not_at_all(tmp_path):
    first, other = (
        cohort(dict(zip("abcde", "ABCDE", strict=True))),
        cohort(dict(zip("vwxyz", "VWXYZ", strict=True))),
    )
    with open_ledger(Warehouse(tmp_path / "w.duckdb")) as ledger:
        assert ledger.admit(UNIT, [first], 5) is None
        near = cohort(dict(zip("abcdef", "ABCDEF", strict=True)))
        assert ledger.admit(("audit", "b"), [other, near], 5) == UNIT
        assert ledger.mark().cohorts == 1


def test_storage_grows_with_change_only():
    first = {f"p{number}": "x" for number in range(50)}
    assert len(Series().adding(cohort(first), 5).adding(cohort(first | {"q": "x"}), 5).spells) == 51


def test_hashes_depend_on_the_key():
    ours, theirs = (cohort({"a": "x", "b": "y"}, key).rows for key in (KEY, b"another key"))
    assert not {*ours["pathway"], *ours["record"]} & {*theirs["pathway"], *theirs["record"]}


def test_a_kind_of_result_that_has_no_rule_is_refused(tmp_path):
    with pytest.raises(AttendbError, match="no rule for the forecast `f`"):
        disclose(Warehouse(tmp_path / "w.duckdb"), {("forecast", "f"): ()}, 5, 1)
