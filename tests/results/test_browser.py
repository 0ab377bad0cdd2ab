"""The pages and the routes between them in headless Chromium, at a desk's width and a phone's."""

import shlex
import shutil
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import sync_playwright

import assay as api
from assay import scores
from assay.cli import main

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = [pytest.mark.plots, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
SCREENS = {"desk": {"width": 1280, "height": 720}, "phone": {"width": 375, "height": 667}}
ODD = "<img src=x onerror=alert(1)>"
NAME = "it's $(odd) #1 100% é"
EXPERIMENT = f"""
description: "{ODD}"
notes: "{ODD} ![](https://example.com/a.png) [link](javascript:alert(1)) $x^2$"
data:
  columns:
    "{ODD}": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    {"wide" * 30}: [2, 1, 4, 3, 6, 5, 8, 7, 9, 9, 1, 2]
    y: [a, a, a, a, a, a, a, a, "{ODD}", "{ODD}", "{ODD}", "{ODD}"]
target: y
steps:
  - cross_validate: {{model: {{KNeighborsClassifier: {{n_neighbors: 1}}}}, folds: 2}}
"""
NEIGHBOURS = "cross_validate.model.n_neighbors"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A lone run, a sweep of two and a comparison, moved since they were made."""
    home = tmp_path_factory.mktemp("pages")
    file, out = home / f"{NAME}.yaml", home / "outputs"
    file.write_text(EXPERIMENT, "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASSAY_CACHE", str(home / "cache"))
        lone = api.run(file, {"seed": 0}, out=out, jobs=1)
        sweep = api.run(file, {f"sweep.{NEIGHBOURS}": [5, 6]}, out=out, jobs=1)
        main(["compare", str(lone.folder), str(sweep.runs[0].folder), "--out", str(out)])
    return out.rename(home / 'my "results"')


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(params=SCREENS)
def visit(request, browser):
    """Open a file. No page may complain, ask for anything, or be wider than the screen."""
    trouble, opened = [], []

    def visit(file, scripts=True):
        screen = SCREENS[request.param]
        page = browser.new_page(offline=True, viewport=screen, java_script_enabled=scripts)
        opened.append(page)
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda one: one.is_navigation_request() or trouble.append(one.url))
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"], file
        return page

    yield visit
    for page in opened:
        page.close()
    assert not trouble


def path_of(address):
    return Path(url2pathname(urlsplit(address).path))


def lone_report(out):
    return next(out.glob("*/*/run.json")).with_name("report.html")


def follow(page, link):
    with page.expect_navigation():
        link.first.click()
    return path_of(page.url).parent


def test_every_page_is_reached_every_link_leads_somewhere_and_text_stays_text(visit, out):
    reached = [out / "index.html"]
    for file in reached:
        page = visit(file)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert "comparisons" in file.parts or ODD in page.inner_text("body")
        assert not page.locator("[onerror], a[href^=javascript]").count()
        hrefs = page.locator("a[href]").evaluate_all("all => all.map(a => a.getAttribute('href'))")
        links = [urljoin(page.url, href) for href in hrefs]
        targets = {path_of(link) for link in links if link.startswith("file:")}
        assert all(target.is_file() for target in targets), file
        assert file == reached[0] or reached[0] in targets
        reached += {target for target in targets if target.suffix == ".html"} - set(reached)
    assert set(reached) == set(out.rglob("*.html"))


def test_with_scripts_off_a_variant_leads_to_its_sweep_and_the_index(visit, out):
    page = visit(out / "index.html", scripts=False)
    assert page.locator("tr.top").first.is_visible()
    assert page.locator("th.result:visible", has_text="log_loss").count()
    assert not page.locator("input:visible").count()
    variant = follow(page, page.locator("tr:has(td small) a"))
    assert follow(page, page.get_by_role("link", name="its sweep")) == variant.parent
    assert follow(page, page.locator(f"a[href*='{variant.name[:2]}']:visible")) == variant
    assert follow(page, page.get_by_role("link", name=NAME)) == out
    assert page.inner_text(":target") == NAME


def test_a_report_sent_alone_opens_on_one_screen_and_its_figures_enlarge(visit, out, tmp_path):
    page = visit(Path(shutil.copy(lone_report(out), tmp_path)), scripts=False)
    answer, overrides = (page.locator(one).bounding_box() for one in ("#answer", "#overrides"))
    assert answer["y"] < overrides["y"] < page.viewport_size["height"] - overrides["height"]
    assert page.locator("math msup").is_visible()
    image, screen = page.locator("figure img").first, page.viewport_size
    small = image.bounding_box()
    assert small["y"] < screen["height"] or screen == SCREENS["phone"]
    for close in lambda: page.mouse.click(100, 300), lambda: page.keyboard.press("Escape"):
        image.click()
        assert image.bounding_box() == {"x": 0, "y": 0} | screen
        close()
        assert image.bounding_box()["height"] == small["height"]


def test_a_sweep_opens_with_a_link_to_its_winner(visit, out):
    sweep = api.load(next(out.glob("*/*/sweep.json")).parent)
    page = visit(sweep.folder / "report.html")
    assert follow(page, page.locator("#answer a")) == sweep.winner.folder


def shown_runs(page):
    return page.locator("tr:has(td.result):visible input").evaluate_all(
        "all => all.map(box => decodeURIComponent(box.value))"
    )


@pytest.mark.parametrize(("score", "sign"), [("recall", -1), ("log_loss", 1)])
def test_the_index_shows_sorts_and_filters_by_any_score(visit, out, score, sign):
    page = visit(out / "index.html")
    values = {
        path: api.load(out / path).metrics["cross_validate"][score] for path in shown_runs(page)
    }
    assert len(set(values.values())) > 1
    page.get_by_label(score, exact=True).check()
    page.locator(f"th[data-name='cross_validate.{score}']").click()
    best_first = sorted(values.values(), key=lambda value: sign * value)
    assert [values[path] for path in shown_runs(page)] == best_first
    assert scores.explanation(score) in page.inner_text(".order")
    assert scores.in_words(score) in page.inner_text(".charts figcaption")
    middle = (best_first[0] + best_first[-1]) / 2
    page.fill("#filter", f"{score}>{middle}")
    assert set(shown_runs(page)) == {path for path in values if values[path] > middle}
    page.fill("#filter", f"{score}={best_first[0]:.4g}")
    assert {values[path] for path in shown_runs(page)} == {best_first[0]}


def test_whatever_the_index_shows_can_be_found(visit, out):
    page = visit(out / "index.html")
    label = page.locator("td.remarks").first.inner_text().split(" with ")[1].split()[0]
    page.fill("#filter", label)
    assert page.locator("td.remarks:visible", has_text="2 variants").count() == 1
    assert len(shown_runs(page)) == 1
    page.fill("#filter", "onerror")  # a word of the description
    assert len(shown_runs(page)) == 3
    page.fill("#filter", "latest")
    assert page.locator("td.remarks:visible").inner_text().startswith("2 variants")


def test_going_back_restores_the_order_the_filter_and_the_ticks(visit, out):
    page = visit(out / "index.html")
    for _ in range(2):
        page.get_by_role("button", name="n_neighbors").click()
    page.fill("#filter", "n_neighbors>0")
    rows = page.locator("tr:has(td.result)")
    for row in rows.all()[:2]:
        row.get_by_role("checkbox").check()
    before = shown_runs(page), page.inner_text("#command")
    follow(page, rows.locator("a"))
    page.go_back()
    assert (shown_runs(page), page.inner_text("#command")) == before
    assert [row.get_by_role("checkbox").is_checked() for row in rows.all()] == [True, True, False]
    assert page.input_value("#filter") == "n_neighbors>0"


def test_a_chart_spaces_powers_of_ten_evenly(visit, out):
    page = visit(out / "index.html")
    assert page.locator("svg circle").count() == 3
    places = page.evaluate("[0.1, 1, 10].map(numericAxis([10, 1, 0.1], 0, 100, true).place)")
    assert places == pytest.approx([0, 50, 100])


def test_the_index_sorts_and_filters(visit, out):
    page = visit(out / "index.html")
    cells = page.locator(f"td[data-name='{NEIGHBOURS}']:visible")
    for order in ["1", "5", "6"], ["6", "5", "1"]:
        page.get_by_role("button", name="n_neighbors").click()
        assert cells.all_text_contents() == order
    filters = {"n_neighbors > 1": ["6", "5"], "ODD n_neighbors=1": ["1"], "accuracy>1": []}
    for typed, left in filters.items():
        page.fill("#filter", typed)
        assert cells.all_text_contents() == left
    assert page.locator("#nothing").is_visible()


def test_ticking_runs_gives_the_command_that_compares_them(visit, out, assay):
    page = visit(out / "index.html")
    rows = page.locator("tr:has(td.result)").all()[:2]
    for row in rows:
        row.get_by_role("checkbox").check()
    folders = [path_of(row.locator("a").evaluate("a => a.href")).parent for row in rows]
    words = shlex.split(page.inner_text("#command"))
    assert words == ["assay", "compare", *map(str, folders), "--out", str(out)]
    assert shlex.quote(str(out)) in page.inner_text("#command")
    assert assay(*words[1:], "--json").status == 0
    on_windows = "link => quoted(pathOf(link, 'file:///D:/my%20runs/index.html'))"
    assert page.evaluate(on_windows, "a/1") == '"D:/my runs/a/1"'
    assert page.evaluate(on_windows, "it%27s%24x/1") == "'D:/my runs/it''s$x/1'"
    page.click("#clear")
    assert not page.locator("#command").is_visible()
