import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
GENERATED = runpy.run_path(str(ROOT / "docs" / "generate.py"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("name", GENERATED["PAGES"])
def test_every_command_key_and_view_is_in_the_reference(name):
    written = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert written == GENERATED["NOTICE"] + GENERATED["PAGES"][name](), "run ./run docs"


def test_every_key_says_what_it_means():
    fields = [
        (key, *item) for key, section in GENERATED["sections"]() for item in section.model_fields.items()
    ]
    assert len(fields) > 100
    assert [f"{key}.{name}" for key, name, field in fields if not GENERATED["meaning"](field)] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
