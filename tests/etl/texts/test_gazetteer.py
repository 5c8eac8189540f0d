from hypothesis import given, settings
from hypothesis import strategies as st

from attendb.etl.texts.gazetteer import Gazetteer, Term

WORDS = st.sampled_from(["a", "A", "b", "c"])


def slow_matches(terms, words):
    def is_term(phrase):
        return any(phrase == text or (not exact and phrase.lower() == text.lower()) for text, exact in terms)

    found, start = [], 0
    while start < len(words):
        ends = [end for end in range(start + 1, len(words) + 1) if is_term(" ".join(words[start:end]))]
        found += [(start, max(ends))] if ends else []
        start = max(ends, default=start + 1)
    return found


@settings(max_examples=200)
@given(
    st.lists(
        st.builds(Term, st.lists(WORDS, min_size=1, max_size=4).map(" ".join), st.booleans()), max_size=6
    ),
    st.lists(WORDS, max_size=12),
)
def test_equals_trying_every_phrase(terms, words):
    assert Gazetteer(terms).matches(words) == slow_matches(terms, words)


def test_a_longer_term_that_fails_falls_back_to_the_shorter():
    gazetteer = Gazetteer([Term("heart"), Term("heart valve disease")])
    assert gazetteer.hits(["Heart", "valve", "surgery"]) == [True, False, False]


def test_a_term_matches_however_it_was_tokenized_but_never_part_of_a_token():
    gazetteer = Gazetteer([Term("IL-2"), Term("Crohn's disease")])
    assert gazetteer.matches(["IL", "-", "2", "il–2", "IL-2R", "IL-2-like"]) == [(0, 3), (3, 4)]
    assert gazetteer.matches(["crohn", "’s", "disease"]) == [(0, 3)]
