"""What a reviewer must be able to read and reach: on a laptop, on a phone and on paper."""

import re
from itertools import pairwise

import pytest

from attendb.analytics.report.page import Review, render
from support.browser import DESK, assert_accessible, assert_nothing_is_cut, chromium, opened
from support.firefox import firefox, sheets
from support.reports import NAMES, clinic

pytestmark = pytest.mark.slow

SMALL = {"width": 360, "height": 740}
TARGETS = {"I10": "Essential (primary) hypertension", "O80-O84": "Delivery"}
PRIVATE = "Private: holds data about single people."
on_both = pytest.mark.parametrize("viewport", [DESK, SMALL], ids=["desk", "phone"])


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("clinic") / "report.html"
    cell = {"sequence_id": "one", "source": "E10", "target": "E11", "line": 1, "place": 1, "weight": 0.5}
    page = render(clinic(), "clinic", {("audit", "made up"): [cell]}, Review(target_labels=TARGETS))
    path.write_text(page, encoding="utf-8")
    return path


def print_sheets(page, folder):
    page.pdf(path=folder / "page.pdf", format="A4")
    return sheets(folder / "page.pdf")


def drawn(page):
    return page.locator("[data-field=drawn]").text_content()


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.name")


@pytest.mark.parametrize("width", [360, 390, 1200])
def test_no_name_and_no_column_is_cut_off(browser, report, width):
    with opened(browser, report, {"width": width, "height": 740}) as page:
        assert_nothing_is_cut(page)
        assert NAMES["O99"] in page.locator(".listing").inner_text()
        assert NAMES["E10"] in page.locator(".matrix").inner_text()
        captions = page.locator(".node:has(.caption)").evaluate_all(
            "all => all.map(({children: [, , token, caption]}) => "
            "[token.textContent, [...caption.children].map(line => line.textContent)])"
        )
        assert bool(captions) == (width > 700)
        assert all(" ".join(lines) == NAMES[token] for token, lines in captions)


def test_one_name_for_one_thing_and_one_way_to_write_a_figure(browser, report):
    with opened(browser, report, SMALL) as page:
        for name, auroc in (("Adjusted count", "0.90"), ("Plain count", "0.75")):
            assert page.locator(f"tr:has(th:text-is('{name}')) td").nth(1).text_content() == auroc
        assert page.locator("tr:has(th:text-is('Sex F')) td").all_text_contents() == [
            "35", "90% (80% to 100%)", "140", "21% (15% to 29%)",
        ]  # fmt: skip
        assert "AUROC is 0.80 (0.70 to 0.90)" in page.locator("#summary").inner_text()
        assert "O80-O84 Delivery" in page.locator("#summary").inner_text()


def test_search_goes_word_by_word_and_knows_the_target(browser, report):
    with opened(browser, report, SMALL) as page:
        search, found = page.get_by_role("searchbox"), page.locator(".matches")
        for typed, target in (("I10", "I10"), ("essential hypertension", "I10"), ("o82", "O80-O84")):
            search.fill(typed)
            assert found.text_content().startswith(f"{target} {TARGETS[target]} is the target")
        search.fill("diabetes type 2")
        assert found.get_by_role("button").all_text_contents() == ["E11 Type 2 diabetes mellitus"]
        search.fill("digestive")
        found.get_by_role("button", name="and 31 more").click()
        assert found.get_by_role("button").count() == 39
        assert page.evaluate("document.activeElement.textContent").startswith("K18 ")
        page.locator(".node rect").last.click()
        assert (search.input_value(), found.text_content()) == ("", "")


def test_every_row_can_be_reached(browser, report):
    with opened(browser, report, SMALL) as page:
        page.get_by_role("searchbox").fill("O99")
        page.locator(".listing summary").click()
        assert len(set(page.locator(".listing tbody tr:visible").all_text_contents())) == 82
        unconfirmed, missed, important = page.locator(".paged").all()
        for table, steps in ((important, [12]), (missed, [115]), (unconfirmed, [300, 42 * 41 - 230])):
            for count in steps:
                table.locator("button").click()
                assert len(set(table.locator("tbody tr").all_text_contents())) == count
            assert table.locator("button").is_hidden()


def test_the_slider_changes_the_picture_whenever_it_drops_many_links(browser, report):
    with opened(browser, report, SMALL) as page:
        steps = page.evaluate("""() => {
            const slider = document.querySelector('[name=stop]');
            return Array.from({length: +slider.max + 1}, (_, at) => {
                slider.value = at;
                slider.dispatchEvent(new Event('input'));
                const kept = document.querySelector('[data-field=kept]').textContent.replace(',', '');
                return [+kept, document.querySelectorAll('.drawing .edge, .drawing .faint').length];
            });
        }""")
    drops = [(before, after) for before, after in pairwise(steps) if before[0] - after[0] >= 20]
    assert len(drops) > 3 and drops[0][0][0] > 1500
    assert all(after[1] < before[1] for before, after in drops)


@on_both
def test_a_double_click_opens_that_node_and_escape_keeps_the_focus(browser, report, viewport):
    with opened(browser, report, viewport) as page:
        whole = drawn(page)
        for place in (3, 9, 14):
            node = page.locator(".node").nth(place)
            name = node.locator("title").text_content()
            node.locator("rect").dblclick()
            assert drawn(page).endswith(f"of {name}.")
            page.keyboard.press("Escape")
            assert drawn(page) == whole and focused(page).startswith(name)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Back to the whole graph").press("Escape")
        assert drawn(page) == whole and focused(page).startswith(name)


def assert_printed_whole(printed, report):
    digest = re.search('class="digest">(\\w+)', report.read_text())[1]
    text = " ".join(line for sheet in printed for line in sheet)
    assert len(printed) > 4
    assert all(PRIVATE in " ".join(sheet) and digest in " ".join(sheet) for sheet in printed)
    assert "All 11, ranked" in text and "layer 9" in text
    assert re.findall(r"\w…", text) == []


def test_paper_has_every_name_and_table_and_says_what_is_left_out(browser, report, tmp_path):
    with opened(browser, report) as page:
        printed = print_sheets(page, tmp_path)
        assert_printed_whole(printed, report)
        headers = page.locator("thead tr").evaluate_all(
            "all => all.map(row => row.lastElementChild.textContent)"
        )
        bodies = [
            [line for line in sheet if not re.search(r"^\d+ of \d+$|Private|Hash", line)] for sheet in printed
        ]
        assert [body[-1] for body in bodies if body[-1].endswith(tuple(filter(None, headers)))] == []
        text = " ".join(line for sheet in printed for line in sheet)
        assert "The first 10 of 115 rows." in text and "Filtered" not in text

        page.get_by_role("searchbox").fill("E11")
        text = " ".join(line for sheet in print_sheets(page, tmp_path) for line in sheet)
        assert "Filtered: this print shows only a part." in text and "kept links of E11 Type 2" in text
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 680, "height": 1000})  # A4, less its margins
        assert_nothing_is_cut(page)


def test_firefox_draws_the_same_graph_and_marks_every_sheet_too(browser, report, tmp_path):
    state = "[document.querySelector('[data-field=drawn]').textContent, document.querySelectorAll('.edge').length]"
    cut = """const frame = document.querySelector('.drawing').getBoundingClientRect();
        return [...document.querySelectorAll('.node')].map(node => node.getBoundingClientRect())
        .filter(box => box.left < frame.left || box.right > frame.right || box.height < 12).length"""
    with firefox(report, tmp_path) as page, opened(browser, report) as other:
        assert_printed_whole(sheets(page.printed()), report)
        for name, key, code in (("stop", "End", "\ue010"), ("stop", "Home", "\ue011"), ("search", "O", "O")):
            page.type(f"[name={name}]", code)
            other.locator(f"[name={name}]").press(key)
            assert page.run(f"return {state}") == other.evaluate(state)
            assert page.run(cut) == 0


@on_both
def test_an_accessibility_checker_finds_nothing_serious(browser, report, viewport):
    with opened(browser, report, viewport) as page:
        assert_accessible(page)
