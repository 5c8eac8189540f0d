import math

import numpy as np
import pytest

from attendb.etl.texts.gazetteer import Gazetteer, Term

COLUMNS = [
    *("match", "match begins", "match ends", "loose", "loose begins", "loose ends", "goes on", "led to"),
    *("terms with it", "terms it opens", "terms it closes", "known", "stem", "one letter more"),
]
GENES = Gazetteer(
    [*map(Term, ["TNF alpha", "protein kinase C", "casein kinase", "CDC7", "RAD51"]), Term("WAS", True)]
)


def clues(text, gazetteer=GENES):
    tokens = text.split()
    return dict(
        zip(COLUMNS, gazetteer.parts.clues(tokens, gazetteer.matches(tokens)).T.tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("text", "column", "values"),
    [
        ("the protein kinase C", "match", [0, 1, 1, 1]),
        ("RAD51 CDC7 casein kinase", "match begins", [1, 1, 1, 0]),
        ("RAD51 CDC7 casein kinase", "match ends", [1, 1, 0, 1]),
        ("( TNF - α )", "match", [0, 0, 0, 0, 0]),
        ("( TNF - α )", "loose", [0, 1, 1, 1, 0]),
        ("TNFα Rad - 51", "loose begins", [1, 1, 0, 0]),
        ("TNFα Rad - 51", "loose ends", [1, 0, 0, 1]),
        ("WAS was", "match", [1, 0]),
        ("WAS was", "loose", [1, 1]),
        ("a protein - kinase gene", "goes on", [0, 1, 1, 0, 0]),
        ("a protein - kinase gene", "led to", [0, 0, 1, 1, 0]),
        ("kinase casein gene", "terms with it", [math.log(3) / 4, math.log(2) / 4, 0]),
        ("kinase casein gene", "terms it opens", [0, math.log(2) / 4, 0]),
        ("kinase casein gene", "terms it closes", [math.log(2) / 4, 0, 0]),
        ("Kinase gene ,", "known", [1, 0, 0]),
        ("Cdc42p Ste5 42", "stem", [1, 0, 0]),
        ("hRad51 Rad51p RAD51 hRad51p", "one letter more", [1, 1, 0, 0]),
    ],
)
def test_each_clue(text, column, values):
    assert clues(text)[column] == pytest.approx(values)


def test_an_empty_list_gives_no_clue_and_an_empty_text_no_row():
    assert not np.any([*clues("hRad51 binds TNF - α", Gazetteer([])).values()])
    assert GENES.parts.clues([], []).shape == (0, len(COLUMNS))


def test_the_kept_copy_of_a_list_gives_the_same_clues():
    text = "was Cdc42p a protein - kinase or TNFα"
    assert clues(text, Gazetteer(GENES.terms())) == clues(text)
