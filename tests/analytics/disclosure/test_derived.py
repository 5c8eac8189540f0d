"""A score that several views hold leaves as one figure."""

import pytest

from attendb.analytics.disclosure.derived import quoted_once
from support.reports import disclosure, scored

SIZES = {"n_pathways": 900, "n_case_pathways": 200}
NO_LINKS = {f"n_{x}": 0 for x in ("links", "learned", "reversed", "unsupported", "unclear", "missed")}


def quoted(split="test", dataset="stays", without="Z75", sizes=SIZES, paired=(0.14, 0.11, 0.17)):
    """`clean` is `risk` without a code. Each view has its own noise in their AUROCs of 0.90 and 0.74."""
    model = {"dataset": "stays", "outcome": "death"}
    comparison = {
        "first": "risk",
        "second": "clean",
        "metric": "auroc",
        "first_value": 0.9,
        "second_value": 0.76,
    }
    tables = disclosure(
        models=[
            model | {"model": "risk"},
            model | {"model": "clean", "variant_of": "risk", "without": without},
        ],
        model_scores=[
            scored(metric, (value, 0.0, 1.0), model=name)
            for name, auroc in (("risk", 0.9), ("clean", 0.74))
            for metric, value in {"auroc": auroc, **SIZES}.items()
        ],
        model_comparisons=[
            comparison | sizes | dict(zip(("difference", "low", "high"), paired, strict=True))
        ],
        analyses=[{"analysis": "graph", "model": "risk", "dataset": dataset, "auroc": 0.89} | NO_LINKS],
        settings=[{"kind": "effect", "name": "graph", "key": "split", "value": split}],
        links=[{"analysis": "graph", "source": "Z75", "target": "death", "auroc_without": 0.71}],
    )
    found = quoted_once(tables.tables)
    compared = found["model_comparisons"].select("second_value", "difference", "low", "high").row()
    return compared, found["analyses"]["auroc"].item(), found["links"]["auroc_without"].item()


def test_a_model_has_one_auroc_on_its_cases_and_a_difference_adds_up():
    assert quoted() == ((0.74, 0.16, 0.11, 0.17), 0.9, 0.74)
    assert quoted(paired=(0.14, 0.13, 0.15))[0] == (0.74, 0.16, 0.13, 0.16)


@pytest.mark.parametrize("other", [{"split": "dev"}, {"dataset": "elsewhere"}])
def test_a_graph_of_other_cases_keeps_its_own_figures(other):
    assert quoted(**other)[1:] == (0.89, 0.71)


def test_so_do_a_comparison_on_fewer_patients_and_a_source_that_no_variant_hides_alone():
    found = quoted(sizes=SIZES | {"n_pathways": 700}, without="Z75, Z76")
    assert found == ((0.76, 0.14, 0.11, 0.17), 0.9, 0.71)
