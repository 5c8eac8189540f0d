"""The sheets that are signed: on screen and on paper, in Chromium and in Firefox."""

import re
import subprocess

import pytest

from attendb.analytics.report.page import Review, render
from support.browser import chromium, opened
from support.firefox import firefox, sheets
from support.reports import AUDIT, disclosure, outcome_model, three_models, words

REVIEW = Review(
    "Adult stays at two hospitals.", "Nurses use it to choose whom to phone.", "Not for children."
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("three") / "report.html"
    path.write_text(render(three_models(), "Three models", review=REVIEW), encoding="utf-8")
    return path


def letters(text):
    return re.sub(r"\W", "", text).replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")


def assert_one_sheet_for_each_model(pdf):
    """The model with problems is first."""
    found = three_models().tables["conclusions"]
    assert len(found.filter(model="risk", severity="problem")) == 6
    printed = sheets(pdf, cropped=True)
    for model, sheet in zip(("risk", "drugs", "next_visit"), printed, strict=False):
        text = letters("".join(sheet))
        needed = ["Three models", model, REVIEW.intended_use, "Accepted with conditions", "Signature"]
        assert [x for x in (*needed, *found.filter(model=model)["sentence"]) if letters(x) not in text] == []
    assert printed[3][0] == "Model drugs"
    assert "not borne out" in " ".join(line for sheet in printed[-3:] for line in sheet)


def test_every_conclusion_is_in_view_leads_to_its_evidence_and_prints_on_its_models_sheet(report, tmp_path):
    with chromium() as browser, opened(browser, report) as page:
        said = page.locator("#summary-3 .conclusions a:visible")
        expected = three_models().tables["conclusions"].filter(model="risk")["sentence"]
        assert said.all_text_contents() == [sentence.replace("`", "") for sentence in expected]
        targets = said.evaluate_all("all => all.map(a => document.querySelector(a.hash).id)")
        assert targets[:6] == [
            "model-3-deciding", "model-3", "model-3-calibration", "model-3-group", "model-3-drift", "effect-1",
        ]  # fmt: skip
        page.pdf(path=tmp_path / "page.pdf", format="A4")
    assert_one_sheet_for_each_model(tmp_path / "page.pdf")


def test_a_sheet_holds_more_conclusions_in_smaller_type(tmp_path):
    """Each model is compared with as many others as one size of type is meant to hold."""
    sizes = [6, 12, 20]
    one = outcome_model()
    paired = {"first_value": 0.85, "second_value": 0.9, "difference": -0.05, "low": -0.07, "high": -0.03}
    tables = disclosure(
        audits=[],
        **{
            view: [row | {"model": f"m{n:02}"} for n in sizes for row in one[view]]
            for view in ("models", "model_scores")
        },
        model_comparisons=[
            paired
            | {"comparison": f"{n} {at}", "first": f"m{n:02}", "second": f"other{at}", "metric": "auroc"}
            for n in sizes
            for at in range(n)
        ],
    )
    (tmp_path / "report.html").write_text(render(tables, "title", review=REVIEW), encoding="utf-8")
    with chromium() as browser, opened(browser, tmp_path / "report.html") as page:
        classes = page.locator(".sheet").evaluate_all("all => all.map(sheet => sheet.className)")
        page.pdf(path=tmp_path / "page.pdf", format="A4", page_ranges=f"1-{len(sizes)}")
    assert len(set(classes)) == 3
    assert all("Signature" in " ".join(sheet) for sheet in sheets(tmp_path / "page.pdf"))


@pytest.mark.slow
def test_firefox_prints_the_same_sheets_and_draws_the_effect_graph(report, tmp_path):
    with firefox(report, tmp_path) as page:
        assert_one_sheet_for_each_model(page.printed())
        assert page.run("return document.querySelectorAll('#effect-2 .edge').length") == 32
        page.type("#effect-2 [name=search]", "pregnancy maternal")
        assert page.run("return document.querySelectorAll('#effect-2 .edge').length") == 4


def test_the_noise_is_announced_once_and_a_table_says_what_it_lacks():
    hidden = {
        "kind": "model",
        "name": "risk",
        "table_name": "group_scores",
        "split": "test",
        "attribute": "site",
        "n": 3,
    }
    text = words(render(disclosure(**outcome_model(), withheld=[hidden]), "title"))
    assert (
        text.count("noise") == 1 and "Withheld, as too few people stand behind them: 3 site groups." in text
    )


def test_an_empty_graph_has_no_verdict_and_a_rounded_zero_is_not_nobody():
    steps = {"step": [0, 1], "filter": ["in the dataset", "right"], "n_pathways": [40, 0]}
    text = words(render(disclosure(audits=[AUDIT | {"n_pathways": 0}], cohort_attrition=steps), "title"))
    assert "No pair is common enough to be judged" in text
    assert "under 5 patients" in text and "right under 5" in text


def test_the_printed_command_gives_the_hash_which_follows_every_word(tmp_path):
    pages = [
        render(disclosure(), "title", review=Review(limits=limits))
        for limits in ("Adults.", "Adults.", "Adult.")
    ]
    digests = [re.search(r'class="digest">(\w+)', page)[1] for page in pages]
    assert digests[0] == digests[1] != digests[2]
    (tmp_path / "report.html").write_text(pages[0], encoding="utf-8")
    command = re.search(r"sed .*sha256sum", words(pages[0]))[0]
    assert subprocess.check_output(command, shell=True, cwd=tmp_path, text=True).startswith(digests[0])
