"""Histories from clean rows, with dictionaries."""


def histories(rows):
    """`rows` are (patient, visit id or None, date, birth date, code); a visit comes out as (age, codes)."""
    visits = {}
    for patient, visit_id, day, birth, code in rows:
        visit = visits.setdefault(
            (patient, visit_id or day), {"ages": [], "codes": set(), "id": visit_id or ""}
        )
        visit["ages"].append((day - birth).days)
        visit["codes"].add(code)
    found = {}
    in_order = sorted(
        visits.items(), key=lambda pair: (min(pair[1]["ages"]), len(pair[1]["id"]), pair[1]["id"])
    )
    for (patient, _), visit in in_order:
        found.setdefault(patient, []).append((min(visit["ages"]), sorted(visit["codes"])))
    return found
