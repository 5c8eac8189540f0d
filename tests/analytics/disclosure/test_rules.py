from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attendb.analytics.disclosure.policy import ALLOWED
from attendb.analytics.disclosure.rules import apply_rule, plain


def allowed(view, floor=5, cleared=(), **columns):
    return apply_rule(ALLOWED[view], pl.DataFrame(columns), floor, pl.Series(cleared, dtype=pl.String))


def test_rare_rows_and_unlisted_columns_go_and_the_rest_is_rounded_and_sorted():
    rows = allowed(
        "global_attention",
        floor=10,
        cleared=["A", "B"],
        source=["B", "A", "A", "A", "B"],
        target=["A", "B", "A", "Z", "B"],
        weight=[0.123456, 98765.4, 0.5, 0.5, 0.5],
        n_pathways=[19, 10, 9, 50, None],
        patient_id="p1",
    )
    assert rows.rows() == [("A", "B", 98770.0, 10), ("B", "A", 0.1235, 10)]


@given(st.floats(allow_nan=False, allow_infinity=False, width=32))
def test_a_decimal_keeps_four_digits(value):
    [rounded] = plain(pl.DataFrame({"x": [value]}, {"x": pl.Float32}))["x"]
    assert len(Decimal(repr(rounded)).normalize().as_tuple().digits) <= 4
    assert abs(rounded - value) <= abs(value) * 5.001e-4


def test_what_is_not_a_number_becomes_null():
    assert plain(pl.DataFrame({"x": [float("nan"), float("inf"), None]}))["x"].null_count() == 3


def test_recall_does_not_give_the_exact_counts_away():
    rows = allowed(
        "subgroup_recall",
        subgroup=["large", "rare", "small", "seldom right"],
        n_pathways=[43, 4, 9, 31],
        n_correct=[42, None, 5, None],
        recall=[42 / 43, None, 5 / 9, None],
        n_control_pathways=[120, 16, 9, 31],
        n_controls=[120, 16, 9, 31],
        false_alarm_rate=[1 / 120, 0.5, 1 / 9, 0.0],
    )
    assert rows.drop("n_controls").rows() == [
        ("large", 40, None, 0.9, 120, 0.01),
        ("seldom right", 30, None, None, 30, 0.0),
        ("small", 5, None, None, 5, None),
    ]


@given(st.integers(10, 2000), st.integers(1, 9))
def test_rounding_never_claims_that_there_are_no_errors(size, errors):
    share = (size - errors) / size
    scores = allowed(
        "model_scores",
        model="m",
        k=1,
        split="test",
        metric=["n_pathways", "accuracy"],
        value=[float(size), share],
    )
    assert share - 0.1 < scores["value"].item() < 1
    counts = {"n_pathways": size, "n_correct": size - errors, "n_control_pathways": size, "n_controls": size}
    [row] = allowed("subgroup_recall", **counts, recall=share, false_alarm_rate=1 - share).to_dicts()
    assert row["n_correct"] != row["n_pathways"] and row["recall"] < 1 and row["false_alarm_rate"] > 0


def test_a_rare_subgroup_is_not_named():
    rows = allowed("subgroup_attrition", subgroup=["F", "X", "100+"], n_pathways=[7, None, 3])
    assert rows.rows() == [("F", 5)]


def test_e_of_the_counting_baselines_is_blurred():
    rows = allowed(
        "scoring_evaluation", scoring=["count", "pmi", "uniform"], n_asked=[2, 30, 2], e=2 / 16 + 1e-3
    )
    assert rows["e"].to_list() == [None, 0.13, 0.126]


def test_a_module_with_few_cases_shows_no_effect():
    effects = dict.fromkeys(["mean_tvd", "delta_f1", "delta_f1_off", "f1"], 0.5)
    others = dict.fromkeys(["share_read", "random_f1"], 0.5)
    rows = allowed("ablation_summary", n_cases=[4, 12], **effects, **others, n_documents=19, n_pathways=11)
    shown = rows.select("n_cases", *effects, "n_documents", "n_pathways")
    assert shown.rows() == [(0, None, None, None, 0.5, 15, 10), (10, 0.5, 0.5, 0.5, 0.5, 15, 10)]


@pytest.mark.parametrize("sizes", [range(10, 100), range(100, 1000, 7)])
def test_every_released_score_fits_every_size_with_as_many_digits(sizes):
    def released(size):
        shares = [right / size for right in range(size + 1)]
        return set(
            allowed("module_activity", share=shares, mean_tvd=0.0, n_readings=9, n_pathways=size)["share"]
        )

    assert {len(released(size)) for size in sizes} == {sizes[0] + 1}


def test_scores_need_a_split_that_is_known_to_be_large_enough():
    rows = allowed(
        "model_scores",
        model="m",
        k=None,
        split=["dev", "dev", "test", "test", "test", "train"],
        metric=["f1", "n_pathways", "f1", "n_pathways", "n_visits", "f1"],
        value=[0.5, 9.0, 7 / 11, 11.0, 19.0, 0.7],
    )
    assert rows.rows() == [("m", None, "test", "f1", 0.6)]
