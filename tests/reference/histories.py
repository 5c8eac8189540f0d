"""Histories from clean rows, with dictionaries."""


def histories(rows):
    """`rows` are (patient, visit id or None, date, birth date, code); a visit comes out as (age, codes).

    A visit is dated by its first row, unless its rows span over 90 days. Visits of one day are one.
    """
    days = {}
    for patient, visit_id, day, _, _ in rows:
        days.setdefault((patient, visit_id), []).append(day)
    visits = {}
    for patient, visit_id, day, birth, code in rows:
        first, last = min(days[patient, visit_id]), max(days[patient, visit_id])
        start = first if visit_id and (last - first).days <= 90 else day
        visits.setdefault(patient, {}).setdefault((start - birth).days, set()).add(code)
    return {
        patient: [(age, sorted(codes)) for age, codes in sorted(own.items())]
        for patient, own in visits.items()
    }
