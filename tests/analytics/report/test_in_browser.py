"""The page in real Chromium. `opened` fails a test on any console message, error, dialog or request."""

import itertools
import re

import pytest

import attendb
from attendb.analytics.report.network import MOST_EDGES, MOST_NODES
from attendb.analytics.report.page import render
from support.browser import DESK, PHONE, assert_accessible, assert_nothing_is_cut, chromium, opened, watched
from support.reports import random_graph
from support.studies import imported_files, rows, run, write_study
from support.texts import CLASSIFIER, DRUGS, posts
from support.verdicts import table

pytestmark = pytest.mark.slow

MARKUP = ["<script>", "</script>", "<img src=x onerror=alert(1)>", "<!--", "{{ 7 * 7 }}", '"&amp;', "$x^$"]
TOKENS = [*MARKUP, "Œdème", "__proto__"]
PAIRS = list(itertools.combinations(TOKENS, 2))
STUDY = """
title = "</title><b>title"
description = "<i>description"

[audits."<u>audit"]
triplets = "triplets.csv"
gradients = "gradients.csv"
important = 3
thresholds = [0.0, 0.05, 0.1, 0.15, 0.9]
resamples = 20
experts = { "</script>doctor" = "first.csv", constructor = "second.csv" }

[audits.unjudged]
triplets = "triplets.csv"
gradients = "gradients.csv"

[comparisons."<i>both"]
audits = ["<u>audit", "unjudged"]
"""


def weight(a, b):
    # Released as 0.1, yet more than the threshold 0.1.
    return 0.10002 if a == "<script>" else 0.013 * (1 + TOKENS.index(a)) + 0.0071 * TOKENS.index(b)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files = imported_files(
        [(f"s{n}", f"p{n}", TOKENS) for n in range(7)], weight, lambda a: 9 - TOKENS.index(a)
    )
    files |= {"first_csv": table(PAIRS[:12]), "second_csv": table(PAIRS[::3]), "posts_csv": posts(range(60))}
    learned = CLASSIFIER.replace("epochs = 2", "epochs = 8")  # so that it has right answers and wrong ones
    study = write_study(tmp_path_factory.mktemp("study"), STUDY + learned, drugs_txt=DRUGS, **files)
    run(study)
    return study


@pytest.fixture(scope="module")
def report(study):
    return attendb.report(study, study.with_name("report.html"))


@pytest.fixture(scope="module")
def private(study):
    return attendb.report(study, study.with_name("private.html"), private=True)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "report.html"
    path.write_text(render(random_graph(500, 20_000), "large"), encoding="utf-8")
    return path


def field(graph, name):
    return graph.locator(f"[data-field={name}]")


def drawn_tokens(graph):
    return set(graph.locator(".node > title").all_text_contents())


def test_the_slider_gives_the_evaluation_view_at_every_threshold(browser, study, report):
    with opened(browser, report) as page:
        graph = page.locator("#audit-1 .graph")
        for expert in ["</script>doctor", "constructor"]:
            graph.get_by_label("Reference").select_option(expert)
            graph.get_by_role("slider").press("Home")
            expected = rows(
                study, f"SELECT threshold, n_edges, e FROM evaluation WHERE expert = '{expert}' ORDER BY 1"
            )
            assert len({e for _, _, e in expected}) == 5
            for threshold, n_edges, e in expected:
                assert float(graph.locator("output").text_content()) == threshold
                assert int(field(graph, "kept").text_content()) == n_edges
                assert graph.locator(".edge").count() == min(n_edges, MOST_EDGES)
                shown = field(graph, "e")
                if e is None:
                    assert (shown.get_attribute("data-value"), shown.text_content()) == ("", "–")
                    assert drawn_tokens(graph) == set()
                else:
                    assert float(shown.get_attribute("data-value")) == float(f"{e:.4g}")
                    assert float(shown.text_content().replace("−", "-")) == round(e, 2)
                page.keyboard.press("ArrowRight")


def test_arrows_show_weight_and_confirmation_and_rings_importance(browser, report):
    with opened(browser, report) as page:
        graph = page.locator("#audit-1 .graph")
        arrows = graph.locator(".edge").evaluate_all(
            "all => all.map(g => [g.textContent, g.getAttribute('color'), "
            "getComputedStyle(g.children[1]).strokeDasharray])"
        )
        assert "60 rest on fewer than 20 patients" in field(graph, "support").text_content()
        assert set(graph.locator(".node.important > title").all_text_contents()) == set(TOKENS[:3])
    darkness = []
    for title, colour, dashes in arrows:
        a, b, shown = re.fullmatch(r"(.*) → (.*): ([\d.]+)", title).groups()
        assert float(shown) == pytest.approx(weight(a, b), rel=1e-3)
        assert (dashes == "none") == ((a, b) in PAIRS[:12] or (b, a) in PAIRS[:12])
        darkness.append((float(shown), -sum(bytes.fromhex(colour[1:]))))
    shades = [shade for _, shade in sorted(darkness)]
    assert shades == sorted(shades) and len(set(shades)) > 10


@pytest.mark.parametrize("which", ["report", "private"])
def test_markup_in_tokens_and_names_shows_as_text(browser, request, which):
    with opened(browser, request.getfixturevalue(which)) as page:
        assert drawn_tokens(page.locator("#audit-1 .graph")) == set(TOKENS)
        assert {"<script>", "</script>"} <= set(page.locator("#audit-1 .node text").all_text_contents())
        assert set(MARKUP) <= set(page.locator("#audit-2 table .token:visible").all_text_contents())
        assert page.locator("h1").text_content() == "</title><b>title"
        assert "<u>audit" in page.locator("#audit-1 h2").text_content()
        assert "and unjudged share 72 links" in page.locator("#comparisons").inner_text()
        assert page.locator("b, i, u, img:not(.chart)").count() == 0
        assert page.locator("script:not([type])").count() == 1
        widths = page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")
        assert len(widths) >= 2 and min(widths) > 300


def test_the_policy_stops_any_other_script_or_file(browser, report):
    report.with_name("beside.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with watched(browser, report) as (page, faults):
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
        )
        outcome = page.evaluate(
            "Object.assign(new Image(), {src: 'beside.svg'}).decode().then(() => 'loaded', () => 'refused')"
        )
        assert (outcome, page.evaluate("window.ran")) == ("refused", None)
        assert sum("Content Security Policy" in fault for fault in faults) == 2


def test_search_and_nodes_work_from_the_keyboard(browser, report):
    with opened(browser, report) as page:
        graph = page.locator("#audit-1 .graph")
        whole = field(graph, "drawn").text_content()
        graph.get_by_role("searchbox").press_sequentially("œdeme")
        assert field(graph, "drawn").text_content() == "Drawn: every kept link of Œdème (16)."
        page.keyboard.press("Escape")
        assert field(graph, "drawn").text_content() == whole

        page.keyboard.press("Tab")
        first = page.evaluate("document.activeElement.querySelector('title').textContent")
        page.keyboard.press("Enter")
        assert f"of {first} (16)" in field(graph, "drawn").text_content()
        page.keyboard.press("Space")
        assert field(graph, "drawn").text_content() == whole

        graph.get_by_role("searchbox").fill("(.*")
        assert graph.locator(".matches").text_content() == "Nothing in this graph matches."


def test_without_a_reference_the_slider_still_thins_the_graph(browser, study, report):
    with opened(browser, report) as page:
        graph = page.locator("#audit-2 .graph")
        graph.get_by_role("slider").press("End")
        threshold = float(graph.locator("output").text_content())
        [(kept,)] = rows(
            study, f"SELECT count(*) FROM subgraph_edges WHERE audit = 'unjudged' AND weight > {threshold}"
        )
        assert 0 < kept == graph.locator(".edge").count() == int(field(graph, "kept").text_content())
        assert field(graph, "e").count() == graph.locator(".unconfirmed").count() == 0


def test_activation_grids_are_filtered_by_outcome(browser, study, private):
    with opened(browser, private) as page:
        seen = 0
        for outcome, column in [("true positive", "tp"), ("false positive", "fp"), ("false negative", "fn")]:
            page.get_by_label("Show documents with").select_option(outcome)
            shown = set(page.locator(".grid:visible h4 code:first-of-type").all_text_contents())
            having = {
                id for (id,) in rows(study, f"SELECT document_id FROM ablation_documents WHERE {column} > 0")
            }
            assert shown <= having and len(shown) == min(6, len(having))
            seen += len(shown)
        assert seen > 6
        page.emulate_media(media="print")
        controls = page.locator(".grids .controls")
        assert controls.locator("select").is_visible()
        assert "Filtered" in controls.evaluate("element => getComputedStyle(element, '::before').content")


@pytest.mark.parametrize("width", [320, 375, 768])
def test_nothing_is_wider_than_a_small_screen(browser, private, width):
    with opened(browser, private, {"width": width, "height": 700}) as page:
        assert_nothing_is_cut(page)
        if width == 375:
            assert_accessible(page)


def test_printing_unfolds_the_page_and_folds_it_again(browser, report):
    with opened(browser, report) as page:
        closed = page.locator("details:not([open]):not(.listing)")
        before = closed.count()
        page.evaluate(
            "addEventListener('beforeprint', () => window.open_ = document.querySelectorAll('[open]').length)"
        )
        assert page.pdf().startswith(b"%PDF")
        assert page.evaluate("window.open_") == page.locator("details:not(.listing)").count()
        assert closed.count() == before > 0


def test_all_but_the_graph_reads_without_javascript(browser, report):
    with opened(browser, report, java_script_enabled=False) as page:
        assert page.locator("[id^=audit] .conclusions:visible").count() == 2
        assert page.locator("[id^=audit] img.chart:visible").count() == 2
        assert page.locator(".graph:visible").count() == 0


@pytest.mark.parametrize("viewport", [DESK, PHONE], ids=["desk", "phone"])
def test_a_large_graph_stays_small_and_legible(browser, large, viewport):
    assert large.stat().st_size < 10_000_000
    with opened(browser, large, viewport) as page:
        graph = page.locator(".graph")
        drawn = graph.locator(".edge").count()
        assert 15 < drawn <= MOST_EDGES and graph.locator(".node").count() <= MOST_NODES
        assert field(graph, "drawn").text_content() == (
            f"Drawn: the strongest {drawn} of the 20,000 kept links."
        )
        assert_legible(graph)
        graph.get_by_label("Draw the strongest of").select_option("those of important ones")
        assert "of important ones" in field(graph, "drawn").text_content()
        assert_legible(graph)
        graph.get_by_role("searchbox").fill("numbered 437")  # any node can be found, drawn or not
        assert "kept links of E36 Other and" in field(graph, "drawn").text_content()
        assert_legible(graph)


def assert_legible(graph):
    measure = "all => all.map(element => element.getBoundingClientRect().toJSON())"
    [frame] = graph.locator(".drawing").evaluate_all(measure)
    boxes = graph.locator(".node rect, .node .caption").evaluate_all(measure)
    for box in boxes:
        assert frame["left"] <= box["left"] and box["right"] <= frame["right"]
        assert frame["top"] <= box["top"] and box["bottom"] <= frame["bottom"]
        assert box["height"] >= 12
    for a, b in itertools.combinations(boxes, 2):
        assert (
            a["right"] <= b["left"]
            or b["right"] <= a["left"]
            or a["bottom"] <= b["top"]
            or b["bottom"] <= a["top"]
        )
