"""What experts said, from their files to the views, and two audits side by side."""

import itertools

import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from reference.verdict import e
from support.studies import IMPORTED, frame, rows, run, write_study
from support.verdicts import TOKENS, links, planted, table

IMPORTANT = set(TOKENS[-2:])
WEIGHTS = {pair: 1.0 + place % 4 for place, pair in enumerate(links(0))}
REJECTED = [pair for pair in links(3, 50) if pair not in WEIGHTS]
CROSSING = [pair for pair in links(2, 70) if len(IMPORTANT.intersection(pair)) == 1]
PLAIN = [*links(0)[:20], *links(1, 20), ("A00", "typo"), ("A00", "rare")]
UNSURE = {
    "careful": links(0)[:1],
    "plain": [pair for pair in links(4, 40) if pair not in PLAIN],
    "protocol": [],
}
"""The careful expert contradicts themselves, and the plain one says so."""
STUDY = f"""{IMPORTED}
min_pathways = 9
important = 2
resamples = 20
thresholds = [0.0, 0.125]
experts.careful = {{ path = "careful.csv", unrelated = "rejected.csv" }}
experts.protocol = {{ path = "protocol.csv", asked = "important-to-other" }}
experts.plain = "plain.csv"
experts.grouped = {{ format = "groups", path = "groups.csv" }}

[audits.second]
triplets = "second.csv"
gradients = "gradients.csv"
important = 1
min_pathways = 8

[comparisons.both]
audits = ["imported", "second"]
"""


def answer(expert, pair):
    pair = tuple(sorted(pair))
    if pair in UNSURE[expert]:
        return "never asked"
    if pair in {"careful": WEIGHTS, "protocol": CROSSING, "plain": PLAIN}[expert]:
        return "confirmed"
    if expert == "plain":
        return "not listed"
    asked = pair in REJECTED if expert == "careful" else len(IMPORTANT.intersection(pair)) == 1
    return "unrelated" if asked else "never asked"


PANEL = ("careful", "plain", "protocol")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files = planted(links(0))
    files["triplets_csv"].extend(files["triplets_csv"].head(1).with_columns(target=pl.lit("rare")))
    study = write_study(
        tmp_path_factory.mktemp("experts"),
        STUDY,
        **files,
        second_csv=planted(links(0), seed=1)["triplets_csv"],
        careful_csv=table(list(WEIGHTS), weight=pl.Series(WEIGHTS.values())),
        rejected_csv=table([*REJECTED, links(0)[0][::-1]]),
        protocol_csv=table(CROSSING),
        plain_csv=pl.concat(
            [table(PLAIN, related=pl.lit("yes")), table(UNSURE["plain"], related=pl.lit("unsure"))]
        ),
        groups_csv="group,code\none,A00\none,A01\none,B99\n",
    )
    run(study)
    return study


def weights(study, view, audit="imported"):
    query = f"SELECT source, target, weight FROM {view} WHERE audit = '{audit}' AND source <> target"
    return {(source, target): weight for source, target, weight in rows(study, query)}


def test_unrelated_is_kept_apart_from_never_asked(study):
    found = rows(study, "SELECT expert, source, target, answer FROM judged_edges WHERE expert <> 'grouped'")
    assert {row[3] for row in found} == {"confirmed", "unrelated", "never asked", "not listed"}
    assert all(given == answer(expert, pair) for expert, *pair, given in found)
    assert (
        rows(study, "SELECT lesser, greater FROM expert_pairs WHERE answer = 'unrelated' ORDER BY ALL")
        == REJECTED
    )
    assert rows(study, "FROM experts WHERE expert = 'careful'") == [
        ("imported", "careful", "pairs", "listed", len(WEIGHTS) - 1, len(REJECTED))
    ]


@pytest.mark.parametrize("expert", PANEL)
def test_e_over_the_pairs_asked_and_weighted_e(study, expert):
    edges = weights(study, "subgraph_edges")
    query = f"SELECT threshold, e, n_asked, share_asked, e_weighted FROM evaluation WHERE expert = '{expert}'"
    for threshold, *found in rows(study, query):
        kept = [pair for pair in edges if edges[pair] > threshold]
        asked = [pair for pair in kept if answer(expert, pair) != "never asked"]
        score = e([edges[pair] for pair in asked], [answer(expert, pair) == "confirmed" for pair in asked])
        credit = sum(edges[pair] * WEIGHTS.get(tuple(sorted(pair)), 0) / 4 for pair in asked)
        weighted = 2 * credit / sum(edges[pair] for pair in asked) - 1 if expert == "careful" else score
        assert found == pytest.approx([score, len(asked), len(asked) / len(kept), weighted])


@pytest.mark.parametrize("expert", PANEL)
def test_a_verdict_and_the_components_count_only_the_edges_asked(study, expert):
    edges, own = weights(study, "subgraph_edges"), f"WHERE expert = '{expert}'"
    asked = [pair for pair in edges if answer(expert, pair) != "never asked"]
    auroc = roc_auc_score(
        [answer(expert, pair) == "confirmed" for pair in asked], [edges[pair] for pair in asked]
    )
    found = rows(study, f"SELECT n_edges, share_asked, auroc FROM verdicts {own}")[0]
    assert found == pytest.approx((len(edges), len(asked) / len(edges), auroc))
    [(threshold,)] = rows(study, "SELECT DISTINCT threshold FROM components WHERE audit = 'imported'")
    strong = [pair for pair, weight in weights(study, "global_attention").items() if weight > threshold]
    assert rows(study, f"SELECT sum(n_asked) FROM component_scores {own}") == [
        (sum(answer(expert, pair) != "never asked" for pair in strong),)
    ]


def test_consensus_counts_only_those_who_were_asked(study):
    expected = {"union": set(), "majority": set(), "unanimous": set()}
    for pair in {*WEIGHTS, *CROSSING, *PLAIN}:
        votes = [answer(name, pair) == "confirmed" for name in PANEL if answer(name, pair) != "never asked"]
        for rule, agreed in (
            ("union", any(votes)),
            ("majority", sum(votes) > len(votes) / 2),
            ("unanimous", votes and all(votes)),
        ):
            expected[rule] |= {pair} if agreed else set()
    assert expected["unanimous"] < expected["majority"] < expected["union"]
    edges = weights(study, "subgraph_edges")
    asked = [pair for pair in edges if any(answer(name, pair) != "never asked" for name in PANEL)]
    assert len(asked) < len(edges)
    for rule, pairs in expected.items():
        query = f"SELECT n_asked, e FROM scoring_evaluation WHERE consensus AND expert = '{rule}' AND threshold = 0"
        score = e([edges[pair] for pair in asked], [tuple(sorted(pair)) in pairs for pair in asked])
        assert rows(study, query)[0] == pytest.approx((len(asked), score))
    assert dict(rows(study, "SELECT expert, n_confirmed FROM scoring_verdicts WHERE consensus")) == {
        rule: sum(tuple(sorted(pair)) in pairs for pair in edges) for rule, pairs in expected.items()
    }
    assert {name for (name,) in rows(study, "SELECT expert FROM verdicts")} == {*PANEL, "grouped"}


def test_kappa_matches_scikit_learn(study):
    pairs = {tuple(sorted(pair)) for pair in weights(study, "subgraph_edges")}
    for experts in itertools.combinations(PANEL, 2):
        answers = [[answer(name, pair) for name in experts] for pair in pairs]
        votes = [[given == "confirmed" for given in own] for own in answers if "never asked" not in own]
        query = "SELECT n_pairs, kappa FROM expert_agreement WHERE expert = '{}' AND other = '{}'".format(
            *experts
        )
        assert rows(study, query)[0] == pytest.approx(
            (len(votes), cohen_kappa_score(*zip(*votes, strict=True)))
        )


def test_the_natural_join_finds_every_confirmed_edge_and_each_edge_has_its_votes(study):
    said = {
        (expert, *pair): given
        for expert, *pair, given in rows(study, "SELECT expert, source, target, answer FROM judged_edges")
    }
    joined = (
        "SELECT expert, source, target FROM subgraph_edges JOIN expert_edges USING (audit, source, target)"
    )
    confirmed = sorted(key for key, given in said.items() if given == "confirmed")
    assert sorted(rows(study, joined)) == confirmed
    assert {a < b for _, a, b in confirmed} == {True, False}
    votes = rows(
        study, "SELECT source, target, n_asked, n_confirming FROM subgraph_edges WHERE audit = 'imported'"
    )
    for *pair, n_asked, n_confirming in votes:
        answers = [given for (_, *own), given in said.items() if own == pair]
        assert (n_asked, n_confirming) == (
            len(answers) - answers.count("never asked"),
            answers.count("confirmed"),
        )
    assert len({row[2:] for row in votes}) > 3


def test_unconfirmed_and_missed_edges(study):
    edges, everything = weights(study, "subgraph_edges"), weights(study, "global_attention")
    unconfirmed = [pair for pair in edges if answer("plain", pair) != "confirmed"]
    query = "SELECT source, target FROM judged_edges WHERE expert = 'plain' AND answer <> 'confirmed'"
    assert sorted(rows(study, query)) == sorted(unconfirmed)
    lifts = {
        (a, b): lift
        for a, b, lift in rows(
            study, "SELECT source, target, lift FROM subgraph_edges WHERE lift IS NOT NULL"
        )
    }
    expected = {
        pair: "weak" if pair in edges else "outside the subgraph" if pair in everything else "not in G"
        for pair in PLAIN[:-2]
        if max(lifts.get(pair, 0), lifts.get(pair[::-1], 0)) <= 1
    }
    assert len(set(expected.values())) == 3
    query = "SELECT lesser, greater, missed FROM expert_pairs WHERE missed IS NOT NULL AND expert = 'plain'"
    assert {(a, b): reason for a, b, reason in rows(study, query)} == expected


def test_unmatched_codes_are_listed_without_telling_rare_from_absent(study):
    ends = "SELECT expert, unnest([lesser, greater]) AS code, unnest([lesser_matched, greater_matched]) AS ok"
    query = f"SELECT expert, code, count(*) FROM ({ends} FROM expert_pairs) WHERE NOT ok GROUP BY ALL ORDER BY ALL"
    assert rows(study, query) == [
        ("grouped", "B99", 2),
        ("plain", "rare", 1),
        ("plain", "typo", 1),
    ]
    cautions = dict(rows(study, "SELECT topic, message FROM cautions"))
    assert cautions.keys() == {"unmatched plain", "contradiction careful"}
    assert cautions["unmatched plain"].endswith(": rare, typo.")


def test_a_comparison_sets_both_graphs_side_by_side(study):
    a, b = (weights(study, "global_attention", audit) for audit in ("imported", "second"))
    inner_a, inner_b = (weights(study, "subgraph_edges", audit).keys() for audit in ("imported", "second"))
    query = """
        SELECT source, target, weight_a, weight_b, in_subgraph_a, in_subgraph_b FROM comparison_edges
        WHERE source <> target ORDER BY ALL"""
    assert rows(study, query) == [
        (*pair, a.get(pair), b.get(pair), pair in inner_a, pair in inner_b) for pair in sorted(a | b)
    ]
    shared = sorted(a.keys() & b.keys())
    assert frame(study, "SELECT n_pathways_a = n_pathways_both, on_both FROM comparison_summary").row(0) == (
        True,
        True,
    )
    assert frame(study, "FROM comparison_summary").row(0)[:9] == pytest.approx(
        (
            *("both", "imported", "second"),
            *(len(shared), len(a) - len(shared), len(b) - len(shared)),
            spearmanr([a[pair] for pair in shared], [b[pair] for pair in shared]).statistic,
            sum(abs(a[pair] - b[pair]) for pair in shared) / len(shared),
            len(inner_a & inner_b) / len(inner_a | inner_b),
        )
    )
