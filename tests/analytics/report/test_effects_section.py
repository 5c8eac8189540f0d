"""The effect graph's section."""

import math

import pytest

from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.report.figures import main_figures
from attendb.analytics.report.page import Review, render
from support.browser import assert_accessible, assert_nothing_is_cut, chromium, opened
from support.firefox import sheets
from support.reports import NAMES, three_models

LAPTOP, PHONE = {"width": 1366, "height": 650}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("three") / "report.html"
    page = render(three_models(), "Three models", review=Review(description="Adult stays at two hospitals."))
    path.write_text(page, encoding="utf-8")
    return path


def cells(rows):
    return [
        [" ".join(text.split()) for text in row.locator("th, td").all_text_contents()] for row in rows.all()
    ]


def test_groups_and_comparisons_have_their_figures(browser, report):
    with opened(browser, report, LAPTOP) as page:
        assert cells(page.locator("#effect-2 > details tbody tr"))[0][2:] == [
            "1.0 for sex M",
            "7.4 for sex F",
        ]
        assert cells(page.locator("#comparisons tbody tr"))[0][2:] == ["5.0, learned", "5.0, not borne out"]


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_any_code_shows_what_raises_it_and_what_it_raises(browser, report, viewport, tmp_path):
    with opened(browser, report, viewport) as page:
        graph = page.locator("#effect-2 .graph")
        arrows = graph.locator(".edge").evaluate_all(
            "all => all.map(g => [g.textContent, g.getAttribute('color')])"
        )
        assert len(arrows) == 32 and len({colour for _, colour in arrows}) == 2
        assert [title[:10] for title, colour in arrows if colour != arrows[0][1]] == ["E10 → O99:"]
        assert "that the data bears out (32)" in graph.locator("[data-field=drawn]").text_content()
        graph.get_by_label("Draw the strongest of").select_option("those that the data contradicts")
        assert graph.locator(".edge").count() == graph.locator(".edge .unconfirmed").count() == 1

        graph.get_by_role("searchbox").fill("pregnancy maternal")
        assert f"every association of O99 {NAMES['O99']} (4)" in graph.locator(".drawn").text_content()
        found = cells(graph.locator("tbody tr"))
        assert [(row[0][:3], *row[2:]) for row in found if row[1].startswith("O99")] == [
            ("E11", "5.0", "5.0 (3.7 to 6.7)", "120", "learned"),
            ("E10", "0.33", "0.33 (0.25 to 0.45)", "120", "learned"),
            ("K11", "2.2", "1.0 (0.74 to 1.3)", "120", "not borne out"),
        ]
        out = [(row[1], row[-1]) for row in found if row[0].startswith("O99")]
        assert out == [(f"K10 {NAMES['K10']}", "missed")]
        assert_nothing_is_cut(page)
        if viewport is PHONE:
            assert_accessible(page)
        else:
            page.pdf(path=tmp_path / "page.pdf")
            assert any(
                line.startswith("Filtered") for sheet in sheets(tmp_path / "page.pdf") for line in sheet
            )
        graph.get_by_role("searchbox").fill("K12")
        assert graph.locator("[data-field=drawn]").text_content().startswith("No association of K12")


def test_the_figures_put_each_link_at_its_effects():
    figures = main_figures(Tables(three_models().tables))
    points = {line.get_label(): line.get_xydata().tolist() for line in figures["next.effects"].axes[0].lines}
    assert (points["Missed (1)"], points["Not borne out (1)"]) == ([[0.9, 0.0]], [[0.0, 0.8]])
    forest = figures["death.forest.death"].axes[0]
    assert [" ".join(label.get_text().split()) for label in forest.texts] == [
        f"{token} {NAMES[token]}: {finding}"
        for token, finding in zip(("O99", "E11", "E10"), ("learned", "learned", "backwards"), strict=True)
    ]
    drawn = {line.get_label(): list(line.get_xdata()) for line in forest.lines}
    assert (drawn["The model"], drawn["The data, with its 95% interval"]) == (
        [2.5, 0.7, -0.7],
        [2.4, 0.6, 0.5],
    )
    ticks = {label.get_text(): label.get_position()[0] for label in forest.get_xticklabels()}
    assert (ticks["1/4"], ticks["1"], ticks["16"]) == pytest.approx((-math.log(4), 0, math.log(16)))


def test_the_periods_and_the_decision_curve_draw_their_views():
    figures = main_figures(Tables(three_models().tables))
    auroc, calibration = figures["risk.periods"].axes
    assert list(auroc.lines[0].get_ydata()) == [0.85, 0.85, 0.63]
    assert [label.get_text() for label in calibration.get_xticklabels()] == ["2019", "2020", "2021"]
    curves = {line.get_label(): list(line.get_ydata()) for line in figures["risk.decision"].axes[0].lines}
    assert curves["Acting on its alerts"] == pytest.approx([15, 10, 5])
    assert curves["Acting on everyone"][1] == pytest.approx(2.5)
