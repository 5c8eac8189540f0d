"""Which of a dataset's labels a message may quote. If two columns were swapped, the labels are patients' notes."""

from collections.abc import Mapping

from attendb.analytics.disclosure import DEFAULT_FLOOR

LONGEST = 30
MOST_WORDS = 3
NOT_NAMED = (
    "The dataset's labels are too long or too rare to be shown here. Check that its columns of text and label "
    "are not swapped."
)


def nameable(documents: Mapping[str, int]) -> list[str]:
    """The labels that look like classes, given how many documents have each."""
    return sorted(
        label
        for label, count in documents.items()
        if len(label) <= 2
        or (count >= DEFAULT_FLOOR and len(label) <= LONGEST and len(label.split()) <= MOST_WORDS)
    )
