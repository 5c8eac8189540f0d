"""What the user should hear about a load, and which loads are refused for what they lack."""

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.tables.files import table_files
from attendb.etl.tables.headers import header_key, unused_caution
from attendb.etl.visits.placing import UNREAD_DEATHS
from attendb.etl.visits.staging import UNDATED, UNREAD, Staging
from attendb.etl.visits.timing import LONGEST_VISIT, OTHERS_WITHOUT_AN_END, WITHOUT_AN_END

PADDED = "events without a time of day"
AT_THEIR_DRAW = "labs dated at their draw"

_ADVICE = {
    "rows rejected": "The view rejected_rows lists them.",
    "rows without a code": "They are left out.",
    UNDATED: "They are left out.",
    "diagnoses unmapped": "Each such code is a token of its own; the view codes lists them.",
    "diagnoses whose visit is not listed": "They keep their own dates. Check that the tables are of one export.",
    "diagnoses whose visit id is used again": f"It spans over {LONGEST_VISIT} days, so each day is a visit.",
    WITHOUT_AN_END: "Each counts as known from its own date, or its visit's start. If they were coded at discharge, "
    "a prediction during the stay sees them too early: give the visits an end date.",
    OTHERS_WITHOUT_AN_END: "They have no time of their own, so a prediction during the stay may see them too early. "
    "Give them their times, or the visits an end date.",
    PADDED: "Most events of their kind are at 00:00, which is taken for a date alone. A prediction that has a time "
    "sees them from the next day, or from discharge.",
    AT_THEIR_DRAW: "Their results came later, so a prediction soon after a draw sees them too early.",
    UNREAD: "They are free text, so each stands as its test without a result.",
    UNREAD_DEATHS: "Labels after them are kept. Write the date as 2020-01-31.",
    "patients who are not listed": "They have no birth date or sex from the table of patients.",
}
_TOPICS = {OTHERS_WITHOUT_AN_END: Topic.VISIT_WITHOUT_AN_END, UNREAD_DEATHS: Topic.UNTIDY_SOURCE}
CODE_KEYS = {
    "visits": "columns.code, code_separator and missing",
    "omop": "omop_codes and condition_types",
    "meds": "code_prefixes",
    "fhir": "code_system",
}
"""For each format, the settings that decide what is read as a diagnosis."""


def refuse_absent_kinds(staging: Staging) -> None:
    """A dataset should have each kind that it asks for, though a few new patients need not."""
    dataset = staging.dataset
    cure = {"visits": "Give their rows a `kind`", "meds": "Set code_prefixes or event_prefixes"}
    for kind in dataset.events if dataset.other_kinds else ():
        if not staging.counts[f"{kind} stored"]:
            raise InputError(
                f"{dataset.path or 'The query'} holds no {kind}. {cure.get(dataset.format, 'Check their table')}, "
                "or take them out of `events`."
            )


def cautions(staging: Staging) -> dict[Topic, str]:
    counts, advice = staging.counts, dict(_ADVICE)
    if counts["diagnoses unmapped"] > counts["diagnoses read"] / 2:
        advice["diagnoses unmapped"] = (
            'That is most of them. If the codes are not ICD, set codes = "verbatim"; otherwise check '
            f"{CODE_KEYS.get(staging.dataset.format, 'icd_version')}."
        )
    if not staging.for_outcomes:
        del advice[PADDED], advice[AT_THEIR_DRAW]
    found: dict[Topic, str] = {}
    for item in filter(counts.get, advice):
        topic = _TOPICS.get(item) or Topic(item.replace(" ", "_"))
        words = f"{item[0].upper()}{item[1:]}: {counts[item]:,}. {advice[item]}"
        found[topic] = f"{found[topic]} {words}" if topic in found else words
    groups = set(map(header_key, [*staging.dataset.groups, staging.dataset.split_column or ""]))
    unused = unused_caution(name for name in staging.unused if header_key(name) not in groups)
    if unused and staging.dataset.format == "visits":
        found[Topic.UNUSED_COLUMNS] = f"{unused} If one is an id, a date or the like, name it in `columns`."
    if staging.passed_over:
        # A table is not named after a patient, but another file may be. Of that, only the type is said.
        tables = set(table_files(staging.passed_over))
        names = sorted({path.name if path in tables else f"*{path.suffix}" for path in staging.passed_over})
        found[Topic.FILES_PASSED_OVER] = (
            f"Files not read, for their name or type: {len(staging.passed_over):,} ({', '.join(names[:20])}). "
            "If they hold rows of this dataset, name and save them like the others."
        )
    return found
