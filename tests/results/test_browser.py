"""The pages in headless Chromium, at the width of a desk and of a phone."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
ODD = "<img src=x onerror=alert(1)>"
EXPERIMENT = f"""
description: "{ODD}"
notes: "{ODD} ![](http://localhost:9/a.png) [link](javascript:alert(1))"
data:
  columns:
    "{ODD}": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    {"wide" * 30}: [2, 1, 4, 3, 6, 5, 8, 7, 9, 9]
    y: [a, a, a, a, a, "{ODD}", "{ODD}", "{ODD}", "{ODD}", "{ODD}"]
target: y
steps:
  - profile
  - cross_validate: {{model: GaussianNB, folds: 2}}
  - fit: {{model: GaussianNB}}
  - evaluate
"""


@pytest.mark.plots
@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_pages_ask_for_nothing_break_nothing_and_show_text_as_text(run, assay):
    one = run(EXPERIMENT)
    sweep = run(EXPERIMENT, "sweep.fit.model.var_smoothing=[0.1, 1]")
    comparison = assay("compare", one.folder, sweep.runs[0].folder).folder
    files = (
        one.file("report.html"),
        sweep.folder / "report.html",
        comparison,
        Path("outputs/index.html"),
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        trouble, requests = [], []
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: requests.append(request.url))
        for file in files:
            page.goto(file.resolve().as_uri())
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert file == comparison or ODD in page.inner_text("body")
            assert not page.locator("script, [onerror], a[href^=javascript]").count()
            for width in 1280, 375:
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width, file
    assert not trouble
    assert requests == [file.resolve().as_uri() for file in files]
