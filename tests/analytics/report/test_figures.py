from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.report.audit_charts import curve_chart, heads_chart
from attendb.analytics.report.figures import main_figures
from attendb.analytics.report.model_charts import ablation_chart, scores_chart
from attendb.analytics.report.network import network
from attendb.analytics.report.style import WEIGHTS
from support.reports import AUDIT, disclosure, random_graph

NAME = AUDIT["audit"]


def tables(**given):
    return Tables(disclosure(**given).tables)


def lines(axes):
    return {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def texts(chart):
    return [element.text for element in ElementTree.fromstring(chart.svg()).findall(".//{*}text")]


def test_the_curve_draws_the_views_and_sets_thin_evidence_apart():
    at = {"expert": ["doctor"] * 4, "threshold": [0.0, 0.1, 0.2, 0.3]}
    chart = curve_chart(
        tables(
            evaluation=at
            | {"n_asked": [90, 10, 9, 0], "e": [-0.5, 0.25, 1.0, None]}
            | {"chance_low": [-0.8, -0.9, None, None], "chance_high": [-0.6, 0.1, None, None]},
            scoring_evaluation=at | {"scoring": ["count"] * 4, "e": [-0.4, 0.5, 0.7, None]},
        ),
        NAME,
        "doctor",
    )
    score, edges = chart.axes
    assert lines(score)["The model’s attention"] == [[0, -0.5], [0.1, 0.25]]
    assert lines(score)["…on under 10 links"] == [[0.1, 0.25], [0.2, 1]]
    assert lines(score)["Plain count"] == [[0, -0.4], [0.1, 0.5]]
    [band] = score.collections
    assert {*map(tuple, band.get_paths()[0].vertices)} == {(0, -0.8), (0, -0.6), (0.1, -0.9), (0.1, 0.1)}
    assert edges.lines[0].get_ydata().tolist() == [90, 10, 9]


def test_the_map_puts_each_head_in_its_cell():
    columns = ["scoring", "layer", "head", "z", "verdict"]
    lenses = [
        ("layer 0", 0, None, 1.0, "not above chance"),
        ("layer 0 head 1", 0, 1, 6.0, "above chance"),
        ("layer 1 head 0", 1, 0, -2.0, "not above chance"),
        ("layer 1 head 1", 1, 1, None, "too little data"),
        ("attention x gradient layer 0", 0, None, 3.0, "above chance"),
    ]
    ranking = [dict(zip(columns, lens, strict=True), expert="doctor") for lens in lenses]
    axes = heads_chart(tables(scoring_verdicts=ranking), NAME, "doctor").axes[0]
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert cells == {(0.5, 0.5): "1.0", (2.5, 0.5): "6.0*", (1.5, 1.5): "−2.0", (2.5, 1.5): "–"}
    assert [label.get_text() for label in axes.get_xticklabels()] == ["all", "0", "1"]


def test_mirim_figures_follow_k():
    scores = {"model": ["m"] * 3, "k": [2, 1, 1], "split": ["test", "test", "dev"], "value": [0.8, 0.7, 0.9]}
    runs = {"ablation": "a", "split": "test", "k": [1, 1, 2], "module": ["pos", "word", "word"]}
    values = {
        "delta_f1": [0.0, -0.3, -0.1],
        "low": [0.0, -0.4, -0.2],
        "high": [0.0, -0.2, 0.0],
        "finding": "any",
    }
    both = tables(
        model_scores=scores | {"metric": ["f1"] * 3}, ablation_summary=runs, source_value=runs | values
    )
    assert lines(scores_chart(Model(both, "m")).axes[0])["F1"] == [[1, 0.7], [2, 0.8]]
    (axes,) = ablation_chart(both, "a").axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["word", "pos"]
    assert [lines(axes)[f"k = {k}"][0][0] for k in (1, 2)] == [-0.3, -0.1]


@pytest.mark.parametrize(("n_nodes", "n_edges"), [(4, 3), (12, 100), (200, 900)])
def test_no_hidden_edge_is_stronger_than_a_drawn_one(n_nodes, n_edges):
    given = Tables(random_graph(n_nodes, n_edges).tables)
    graph = network(given, NAME)
    drawn = [graph.edges[at] for at in graph.scenes[""].edges]
    assert [weight for _, _, weight, _ in drawn] == given.frame("subgraph_edges")["weight"].sort(
        descending=True
    )[: len(drawn)].to_list()
    assert sorted(graph.scenes[""].nodes) == sorted({node for edge in drawn for node in edge[:2]})


def test_any_token_stays_text_and_the_same_tables_give_the_same_file():
    tokens = ["$\\frac$", "</svg>", "a\x01b", "遺伝子"]
    edges = [
        {"source": a, "target": b, "weight": 0.1, "n_pathways": 5}
        for a, b in zip(tokens, [*tokens[1:], tokens[-1]], strict=True)
    ]
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        first = main_figures(tables(subgraph_edges=edges))[f"{NAME}.graph"]
        assert {"$\\frac$", "</svg>", "a b", "遺伝子"} <= set(texts(first))
        assert matplotlib.rcParams["font.size"] == 30
    one, two = (main_figures(tables(subgraph_edges=edges))[f"{NAME}.graph"] for _ in range(2))
    assert one._repr_svg_() == two.svg()


def test_weights_differ_in_lightness_so_that_any_eye_can_order_them():
    luminance = WEIGHTS(np.arange(WEIGHTS.N))[:, :3] ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert (np.diff(luminance) < 0).all()
