"""Debian's Chromium, headless, on pages opened from disk."""

import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from support.debian import program

DESK = {"width": 1200, "height": 900}
PHONE = {"width": 375, "height": 740}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    path = program(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *_QUIET])
        yield browser
        browser.close()


@contextmanager
def watched(browser, path, viewport=DESK, **options):
    """The page, offline, and a list that gathers its console messages, errors, dialogs and requests."""
    with browser.new_context(viewport=viewport, offline=True, **options) as context:
        page, faults, address = context.new_page(), [], path.absolute().as_uri()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        yield page, faults


@contextmanager
def opened(browser, path, viewport=DESK, **options):
    """The page. It fails the test if it logs, throws or fetches anything."""
    with watched(browser, path, viewport, **options) as (page, faults):
        yield page
        assert faults == []


def _unfold(page):
    page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
    page.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done)))")


def assert_nothing_is_cut(page):
    """Only a private matrix or grid, which has two dimensions, may scroll sideways."""
    _unfold(page)
    cut = page.locator("html, main *:not(svg, svg *, select, input, caption, .example .scroll)").evaluate_all("""
        all => all.filter(e => e.matches('html, .scroll') || getComputedStyle(e).overflow !== 'visible')
        .filter(e => e.scrollWidth > e.clientWidth + 1 || (!e.matches('html') && e.scrollHeight > e.clientHeight + 1))
        .map(e => e.outerHTML.slice(0, 150))""")
    assert cut == []


def assert_accessible(page):
    _unfold(page)
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
    assert [(rule["id"], rule["nodes"][0]["html"]) for rule in serious] == []
