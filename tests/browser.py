"""Open a page in headless Chromium, with the network blocked, and check that it is sound."""

import shutil
from contextlib import contextmanager

import pytest

DESKTOP, PHONE = 1200, 375
_MEASURE_CHARTS = """() => [...document.querySelectorAll('figure svg')].map(svg => {
    const box = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll('text')].filter(text => text.textContent.trim());
    const scale = box.width / svg.viewBox.baseVal.width;
    return {
        marks: svg.querySelectorAll('.role-mark > *').length,
        font: scale * Math.min(...texts.map(text => parseFloat(getComputedStyle(text).fontSize))),
        clipped: texts.filter(text => {
            const own = text.getBoundingClientRect();
            return own.left < box.left - 1 || own.right > box.right + 1;
        }).map(text => text.textContent),
    };
})"""


@contextmanager
def opened(path):
    """Yield the page, then fail if it logged, raised, opened a dialog or fetched anything."""
    executable = shutil.which("chromium")
    if executable is None:
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    events = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page = browser.new_context(offline=True).new_page()
        page.route(lambda url: url != path.as_uri(), lambda route: route.abort())
        for kind in ("console", "pageerror", "requestfailed"):
            page.on(kind, events.append)
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        yield page
        browser.close()
    assert events == []


def check_page(path, charts):
    """Check that `charts` charts draw legibly at both widths, and return the page's text."""
    with opened(path) as page:
        assert page.locator("script, img, iframe, [onerror], [onload]").count() == 0
        for width in (DESKTOP, PHONE):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            drawn = page.evaluate(_MEASURE_CHARTS)
            assert len(drawn) == charts
            for chart in drawn:
                assert chart["marks"] > 0
                assert chart["font"] >= 7.5
                assert chart["clipped"] == []
        return page.inner_text("body")
