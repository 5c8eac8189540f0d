"""What is concluded from audits, effect graphs and ablations, and how figures are written."""

import pytest

from attendb.analytics.conclusions import formats
from attendb.analytics.conclusions.introduction import introduction
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.tables import Tables
from support.reports import AUDIT, clinic, concluded, disclosure, outcome_model, three_models

EDGE = [{"source": "A", "target": "B", "weight": 0.2, "n_pathways": 5}]


def judged(expert="doctor", p=0.001, gain=(0.02, 0.1)):
    low, high = gain
    return {
        "expert": expert, "p_value": p, "verdict": "above chance" if p < 0.05 else "not above chance",
        "auroc": 0.8, "auroc_gain": (low + high) / 2, "auroc_gain_low": low, "auroc_gain_high": high,
        "beats_cooccurrence": low > 0, "rival": "count", "ratio": 1.9, "ratio_low": 1.7, "ratio_high": 2.1,
    }  # fmt: skip


def attention(**tables):
    [row] = concluded(**{"subgraph_edges": EDGE, **tables}).filter(topic="attention").to_dicts()
    return row


TOO_FEW = {
    "expert": "nurse",
    "verdict": "too little data",
    "reason": "The reference confirms no link of the graph.",
}


@pytest.mark.parametrize(
    ("verdicts", "severity", "said"),
    [
        (
            [judged()],
            "fine",
            "Pairs that `doctor` confirms get 1.90 times (1.70 to 2.10) the attention of other pairs.",
        ),
        ([judged(gain=(-0.2, -0.1))], "question", "found better by counting which codes occur together"),
        ([judged(gain=(-0.1, 0.1))], "question", "was not shown to beat counting"),
        ([judged(), judged("other", p=0.4)], "question", "was not shown to favour the links of `other`."),
        (
            [judged(), TOO_FEW],
            "question",
            "a test against `nurse`. The reference confirms no link of the graph.",
        ),
        ([judged() | {"share_asked": 1 / 3}], "question", "was asked about 33% of the links"),
        ([], "question", "No expert or reference has judged its attention"),
    ],
)
def test_attention_claims_what_the_tests_found(verdicts, severity, said):
    row = attention(verdicts=verdicts)
    assert row["severity"] == severity and said in row["sentence"]


def test_a_pass_that_an_untrained_model_shares_and_an_empty_graph_are_questions():
    untrained = [{"expert": "doctor", "scoring": "untrained", "verdict": "above chance"}]
    for row, said in (
        (
            attention(verdicts=[judged()], scoring_verdicts=untrained),
            "An untrained model passes against `doctor` too.",
        ),
        (attention(subgraph_edges=[]), "No pair is common enough"),
    ):
        assert row["severity"] == "question" and said in row["sentence"]


@pytest.mark.parametrize(
    ("finding", "layer", "severity", "advice"),
    [
        ("more than random", 1, "fine", None),
        ("not more than random", 1, "question", None),
        ("cannot affect the prediction", 1, "question", "Audit an earlier layer."),
        ("cannot affect the prediction", 0, "question", "Use an effect graph instead."),
    ],
)
def test_a_layer_that_is_not_used_comes_first_with_advice_that_is_possible(finding, layer, severity, advice):
    masked = [{"test": "strongest edges", "finding": finding}]
    row = attention(audits=[AUDIT | {"layer_number": layer}], verdicts=[judged()], faithfulness=masked)
    assert (row["severity"], row["advice"]) == (severity, advice)
    assert row["sentence"].startswith("In the audit `made up`: The links in the audited layer") == bool(
        advice
    )


def test_each_audit_of_a_model_has_its_own_discrimination():
    scores = {"auroc": 0.7, "auroc_low": 0.6, "auroc_high": 0.8, "baseline_auroc": 0.6}
    found = concluded(
        audits=[{"audit": name, "model": "model"} for name in "ab"],
        target_scores=[scores | {"audit": name, "beats_baseline": name == "a"} for name in "ab"],
    )
    assert found.filter(topic="discrimination").select("subject", "severity").rows() == [
        ("b", "problem"),
        ("a", "fine"),
    ]


def test_the_flags_of_an_audit_carry_their_intervals():
    said = clinic().tables["conclusions"].filter(topic="discrimination")["sentence"].item()
    assert said.endswith("It flags 90% (80% to 100%) of the cases and 21% (15% to 29%) of the rest.")


@pytest.mark.parametrize(
    ("trained_here", "advice"), [(True, "Train it again"), (False, "Show them to its maker")]
)
def test_only_a_model_that_was_trained_here_is_to_be_trained_again(trained_here, advice):
    tables = dict(three_models().tables) | {"models": [{"model": "next_visit", "trained_here": trained_here}]}
    found = concluded(**tables).filter(model="next_visit", topic="links")
    [missed] = [row for row in found.to_dicts() if row["sentence"].startswith("It misses 1 association")]
    assert missed["advice"].startswith(advice)


def test_no_word_of_a_text_and_no_rare_code_is_quoted():
    tables = three_models().tables
    analyses, links = tables["analyses"].filter(model="risk"), tables["links"]
    for changed in (
        {"analyses": analyses.with_columns(input=analyses["input"].replace("outcome", "text"))},
        {"links": links.with_columns(n_pathways=11)},
    ):
        found = concluded(**outcome_model() | {"analyses": analyses, "links": links} | changed)
        assert found.filter(topic="links")["sentence"].to_list() == [
            "It has learned 1 association backwards.",
            "It has learned 2 associations that the data bears out.",
        ]


@pytest.mark.parametrize(
    ("gap", "severity", "said"),
    [
        ((0.0, 0.0, 0.0), "question", "It is in a tie with looking words up in its list “drugs”"),
        ((0.1, 0.05, 0.15), "problem", "its F1 is 0.85 against 0.95, a difference of −0.10 (−0.15 to −0.05)"),
        ((-0.02, -0.03, -0.01), "fine", "It does better than"),
    ],
)
def test_a_text_model_is_set_against_its_best_list(gap, severity, said):
    run = {"ablation": "a", "model": "tagger", "k": 2, "split": "test"}
    alone = run | {"variant": "lookup alone", "subset": "all", "all_data": True}
    found = concluded(
        audits=[],
        models=[{"model": "tagger"}],
        ablation_summary=[run],
        variant_scores=[
            alone
            | {"module": "drugs", "f1": 0.95, **dict(zip(("delta_f1", "low", "high"), gap, strict=True))},
            alone | {"module": "anatomy", "f1": 0.0, "delta_f1": -0.9, "low": -1.0, "high": -0.8},
        ],
        source_value=[
            run | {"module": "drugs", "finding": "relied on"},
            run | {"module": "pos", "finding": "misleading"},
        ],
    )
    [row] = found.filter(topic="baseline").to_dicts()
    assert row["severity"] == severity and said in row["sentence"]
    assert found.filter(topic="knowledge").select("severity", "subject").rows() == [
        ("problem", "pos"),
        ("fine", "drugs"),
    ]


@pytest.mark.parametrize(
    ("split", "where", "own"), [("test", "", ""), ("dev", " on the dev split", ", where the model has 0.90")]
)
def test_a_list_that_was_scored_on_other_documents_is_not_set_against_the_models_test_score(
    split, where, own
):
    run = {"ablation": "a", "model": "tagger", "k": 2, "split": split}
    alone = run | {"variant": "lookup alone", "subset": "all", "all_data": True, "module": "drugs"}
    tables = disclosure(
        audits=[],
        models=[{"model": "tagger"}],
        model_scores=[{"model": "tagger", "k": 2, "split": "test", "metric": "f1", "value": 0.8}],
        ablation_summary=[run],
        variant_scores=[alone | {"f1": 0.85, "delta_f1": -0.05, "low": -0.07, "high": -0.03}],
    ).tables
    assert introduction(Model(Tables(tables), "tagger"))["Score"].endswith(f"has 0.85{where}{own}.")
    [said] = tables["conclusions"].filter(topic="baseline")["sentence"]
    assert f"“drugs”{where}: its F1 is 0.90 against 0.85" in said


@pytest.mark.parametrize(
    ("function", "value", "text"),
    [
        (formats.signed, 0.004, "0.00"),
        (formats.signed, -0.004, "0.00"),
        (formats.signed, -0.25, "−0.25"),
        (formats.signed, 1.0, "+1.00"),
        (formats.significant, 0.00012345, "0.000123"),
        (formats.significant, 1.5e-12, "1.50e−12"),
        (formats.significant, 1234.0, "1234"),
        (formats.significant, 0.0, "0"),
        (formats.score, 0.9996, ">0.99"),
        (formats.score, 0.9, "0.90"),
        (formats.times, 1.09, "1.1"),
        (formats.times, 9.96, "10"),
        (formats.times, 0.00243, "0.0024"),
        (formats.percent, 0.999, ">99%"),
        (formats.percent, 0.001, "<1%"),
        (formats.p_value, 0.049, "0.049"),
        (formats.significant, None, "–"),
    ],
)
def test_numbers(function, value, text):
    assert function(value) == text
