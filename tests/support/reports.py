"""Tables for a report, made up rather than run, and reading a page without a browser."""

import html
import itertools
import re
from datetime import datetime
from functools import cache

import numpy as np
import polars as pl

from attendb.analytics.conclusions.conclude import conclude
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.disclosure.control import Disclosure, undisclosed
from attendb.analytics.disclosure.ledger import Mark
from attendb.analytics.evaluation import evaluate, threshold_grid
from attendb.analytics.experts import Expert, undirected
from attendb.schema.warehouse import Warehouse
from support.studies import empty_warehouse

AUDIT = {
    "audit": "made up", "model": "model", "dataset": "stays", "input": "visits", "targets": "I10", "layer": -1,
    "layer_number": 1, "n_important": 10, "min_pathways": 5, "n_pathways": 500, "updated_at": datetime(2020, 1, 1),
}  # fmt: skip


@cache
def _empty_tables():
    return undisclosed(Warehouse(empty_warehouse()), []).tables


def disclosure(**given):
    """Every table, empty unless given as rows or a frame. Columns that are left out are NULL."""
    tables = dict(_empty_tables())
    for name, rows in {"audits": [AUDIT], **given}.items():
        frame = pl.DataFrame(rows)
        if "audit" in tables[name].columns and "audit" not in frame.columns and len(frame):
            frame = frame.with_columns(audit=pl.lit(AUDIT["audit"]))
        tables[name] = pl.concat([tables[name], frame], how="diagonal_relaxed")
    return Disclosure(tables | {"conclusions": conclude(Tables(tables, 5))}, 5, Mark(""))


def concluded(**given):
    return disclosure(**given).tables["conclusions"]


def random_graph(n_nodes, n_edges, seed=0):
    """The tables of an audit with long labels and two experts, who each confirm a third of the edges."""
    rng = np.random.default_rng(seed)
    tokens = np.array([f"{chr(65 + at // 100)}{at % 100:02d}" for at in range(n_nodes)])
    source, step = np.divmod(rng.choice(n_nodes * (n_nodes - 1), n_edges, replace=False), n_nodes - 1)
    edges = pl.DataFrame({
        "source": tokens[source], "target": tokens[(source + step + 1) % n_nodes],
        "weight": rng.lognormal(-4, 0.6, n_edges), "n_pathways": rng.integers(1, 400, n_edges) * 5,
    })  # fmt: skip
    links, scores = [], []
    for at, expert in enumerate(["first", "second"]):
        own = undirected(edges.select("source", "target").sample(fraction=1 / 3, seed=at)).unique()
        links += [
            ends.with_columns(expert=pl.lit(expert))
            for ends in (own, own.select(source="target", target="source"))
        ]
        curve = evaluate(edges, Expert(expert, own.with_columns(weight=1.0)), threshold_grid(edges["weight"]))
        scores.append(curve.with_columns(expert=pl.lit(expert)))
    rank = np.arange(1, n_nodes + 1)
    label = "Other and unspecified disorders of the system numbered"
    return disclosure(
        subgraph_edges=edges,
        expert_edges=pl.concat(links),
        evaluation=pl.concat(scores),
        tokens={"token": tokens, "label": [f"{label} {at}" for at in rank]},
        token_importance={"token": tokens, "rank": rank, "gradient": 1 / rank, "important": rank <= 46},
    )


def words(page):
    """What a page says, without its style, scripts and tags."""
    bare = re.sub(r"<(style|script)\b.*?</\1>|<[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


NAMES = {
    "O99": "Other maternal diseases classifiable elsewhere but complicating pregnancy, childbirth and the puerperium",
    "E11": "Type 2 diabetes mellitus",
    "E10": "Type 1 diabetes mellitus",
    **{f"K{at}": f"Other and unspecified disorders of the digestive system, of kind {at}" for at in range(10, 49)},
}  # fmt: skip


def clinic():
    """An audit with long names, in which each of 42 codes has 82 links, and with every table that is long or wide."""
    rng, tokens = np.random.default_rng(0), list(NAMES)
    pairs = pl.DataFrame(list(itertools.permutations(tokens, 2)), ["source", "target"], orient="row")
    edges = pairs.with_columns(weight=rng.lognormal(-4, 0.6, len(pairs)), n_pathways=35)
    edges = edges.with_columns(weight=pl.when(source="O99", target="E11").then(0.2).otherwise("weight"))
    doctor = Expert(
        "doctor", undirected(pairs).unique(maintain_order=True).head(115).with_columns(weight=1.0)
    )
    own = {"expert": pl.lit("doctor")}
    test = {
        "expert": "doctor", "verdict": "above chance", "p_value": 0.001, "auroc": 0.8,
        "ratio": 2.5, "ratio_low": 2.3, "ratio_high": 2.8,
        "average_precision": 0.4, "n_asked": len(edges), "n_confirmed": 230,
    }  # fmt: skip
    lenses = [
        test | {"scoring": f"layer {at}", "role": "lens", "layer": at, "rank": 2 + at, "z": 3.0}
        for at in range(10)
    ]
    counting = [test | {"scoring": "count", "auroc": 0.75}, test | {"scoring": "pmi", "auroc": 0.9}]
    scorings = [test | {"scoring": "attention", "rank": 1}, *lenses, *counting]
    rates = {
        "n_pathways": 35, "recall": 0.9, "recall_low": 0.8, "recall_high": 1.0, "n_controls": 140,
        "n_control_pathways": 120, "false_alarm_rate": 0.21, "false_alarm_low": 0.15, "false_alarm_high": 0.29,
    }  # fmt: skip
    rank = np.arange(1, len(tokens) + 1)
    return disclosure(
        audits=[AUDIT | {"targets": "I10, O80-O84"}],
        subgraph_edges=edges,
        judged_edges=edges.with_columns(doctor.answers(edges), **own),
        expert_edges=edges.filter(doctor.answers(edges) == "confirmed").with_columns(**own),
        expert_pairs=doctor.pairs.select(lesser="source", greater="target", missed=pl.lit("weak"), **own),
        evaluation=evaluate(edges, doctor, threshold_grid(edges["weight"])).with_columns(**own),
        verdicts=[
            test | {"n_edges": len(edges), "rival": "pmi", "beats_cooccurrence": False}
            | {"auroc_gain": -0.1, "auroc_gain_low": -0.15, "auroc_gain_high": -0.05}
        ],
        scoring_verdicts=[row | {"consensus": False} for row in scorings],
        tokens={"token": tokens, "label": list(NAMES.values())},
        token_importance={"token": tokens, "rank": rank, "gradient": 1 / rank, "important": rank <= 12},
        cohort_attrition={"step": [0, 1], "filter": ["in the cohort", "predicted correctly"], "n_pathways": [35, 35]},
        target_scores=[
            rates | {"auroc": 0.8, "auroc_low": 0.7, "auroc_high": 0.9, "baseline_auroc": 0.6}
            | {"discriminates": True, "beats_baseline": True}
        ],
        subgroup_recall=[rates | {"attribute": "sex", "subgroup": sex} for sex in "FM"],
    )  # fmt: skip


def scored(metric, figures, **more):
    """A row of `model_scores` or `group_scores`, from a value with its interval."""
    value, low, high = figures if isinstance(figures, tuple) else (figures, None, None)
    return {
        "model": "risk",
        "split": "test",
        "metric": metric,
        "value": value,
        "low": low,
        "high": high,
        **more,
    }


SOUND = {
    "auroc": (0.85, 0.83, 0.87),
    "observed_expected": (1.0, 0.9, 1.11),
    "calibration_slope": (1.0, 0.9, 1.1),
    "sensitivity": (0.8, 0.76, 0.84),
    "specificity": (0.7, 0.68, 0.72),
}


def levels(attribute, **changed):
    """The scores of each level of an attribute: those of a sound model, but for what is given."""
    return [
        scored(
            metric,
            figures,
            attribute=attribute,
            subgroup=name.lstrip("_"),
            n_pathways=900,
            n_case_pathways=200,
        )
        for name, own in changed.items()
        for metric, figures in (SOUND | own).items()
    ]


def outcome_model(groups=None, facts=None, **changed):
    """The tables of a sound model of an outcome, but for the scores that are given."""
    scores = SOUND | {
        "brier": (0.1, 0.09, 0.11), "ppv": (0.43, 0.4, 0.46), "n_pathways": 1800.0, "n_case_pathways": 400.0,
        "age_sex_auroc": (0.6, 0.55, 0.65), "age_sex_auroc_gain": (0.25, 0.2, 0.3),
        "code_counts_auroc": (0.8, 0.78, 0.82), "code_counts_auroc_gain": (0.05, 0.03, 0.07),
    }  # fmt: skip
    model = {
        "model": "risk", "kind": "behrt", "dataset": "stays", "outcome": "death", "threshold": 0.2,
        "threshold_chosen": True, "can_be_asked": True, "trained_here": True,
    }  # fmt: skip
    return {
        "audits": [],
        "models": [model | (facts or {})],
        "model_scores": [scored(*score) for score in (scores | changed).items() if score[1]],
        "group_scores": levels("sex", F={}, M={}) if groups is None else groups,
    }


LEAK = {
    "outcome": "death", "source": "O99", "source_label": NAMES["O99"], "n_pathways": 250, "n_true": 220, "n_false": 30,
    "odds_ratio": 89.0, "low": 60.0, "high": 130.0, "deciding": True,
}  # fmt: skip


def three_models():
    """A model of the next visit and one of an outcome, each with an effect graph, and a mi-RIM."""

    def link(analysis, source, target, model, data, finding, **more):
        ends = {
            "source": source,
            "source_label": NAMES[source],
            "target": target,
            "target_label": NAMES.get(target),
        }
        effects = {
            "model_effect": model,
            "data_effect": data,
            "data_low": data - 0.3,
            "data_high": data + 0.3,
        }
        return {"analysis": analysis, "finding": finding, "n_pathways": 120} | ends | effects | more

    links = [
        link("next", "E11", "O99", 1.6, 1.6, "learned"),
        link("next", "E10", "O99", -1.1, -1.1, "learned"),
        link("next", "O99", "K10", 0.0, 0.9, "missed"),
        link("next", "K11", "O99", 0.8, 0.0, "unsupported"),
        link("next", "K12", "K13", 0.0, 0.0, "none"),
        *(link("next", "E11", f"K{at}", 0.5 + at / 100, 0.7, "learned") for at in range(14, 44)),
        link("death", "O99", "death", 2.5, 2.4, "learned", auroc_without=0.71),
        link("death", "E11", "death", 0.7, 0.6, "learned"),
        link("death", "E10", "death", -0.7, 0.5, "reversed"),
    ]
    analyses = [
        {
            "analysis": name,
            "model": model,
            "dataset": "stays",
            "input": holds,
            "scale": "odds",
            "n_pathways": 2000,
        }
        | {"n_links": 99, "auroc": 0.84}
        | {
            f"n_{finding}": sum((row["analysis"], row["finding"]) == (name, finding) for row in links)
            for finding in ("learned", "reversed", "unsupported", "unclear", "missed")
        }
        for name, model, holds in (("next", "next_visit", "visits"), ("death", "risk", "outcome"))
    ]
    groups = [
        *levels(
            "site", A={}, B={"observed_expected": (1.6, 1.4, 1.83), "sensitivity": (0.4, 0.3, 0.5)}, C={}
        ),
        *levels("period", _2019={}, _2020={}, _2021={"auroc": (0.63, 0.59, 0.67)}),
    ]
    scores = outcome_model(
        groups, calibration_slope=(0.6, 0.5, 0.7), code_counts_auroc_gain=(-0.1, -0.14, -0.06)
    )
    scores["code_drift"] = [
        {"outcome": "death", "source": "E11", "source_label": NAMES["E11"], "period": "2021"}
        | {"share_before": 0.2, "share_after": 0.0}
    ]
    scores["threshold_scores"] = [
        {"model": "risk", "threshold": at, "in_use": at == 0.2, "net_benefit": 0.2 - at / 2}
        | {"treat_all_net_benefit": 0.22 - 0.78 * at / (1 - at)}
        for at in (0.1, 0.2, 0.3)
    ]
    for model, metric, value in (
        ("next_visit", "aps", 0.31),
        ("next_visit", "baseline_aps", 0.12),
        ("drugs", "f1", 0.8),
    ):
        scores["model_scores"].append({"model": model, "split": "test", "metric": metric, "value": value})
    pair = {"analysis": "next", "source": "E11", "target": "O99", "attribute": "sex"}
    return disclosure(
        outcome_sources=[LEAK],
        analyses=analyses,
        links=links,
        link_subgroups=[
            pair | {"subgroup": "F", "model_effect": 2.0},
            pair | {"subgroup": "M", "model_effect": 0.0},
        ],
        link_comparisons=[
            {
                "comparison": "years",
                "analysis_a": "next",
                "analysis_b": "later",
                "source": "E11",
                "target": "O99",
            }
            | {
                "effect_a": 1.6,
                "effect_b": 1.6,
                "difference": 0.0,
                "finding_a": "learned",
                "finding_b": "unsupported",
            }
        ],
        tokens={"token": list(NAMES), "label": list(NAMES.values())},
        **scores,
    )
