"""What a report and the terminal's summary say first, and what notes may hold."""

import base64
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup
from PIL import Image

from assay import scores
from assay.runs import markdown, report, scoring
from assay.runs.run import Run

UNSPLIT = """
description: Which class?
data:
  columns:
    x: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    y: [a, b, a, b, a, b, a, b, a, b, a, b]
target: y
steps: [profile, {fit: {model: DecisionTreeClassifier}}, evaluate]
"""


def page_of(run):
    return run.file("report.html").read_text("utf-8")


def test_the_answer_comes_first_then_cautions_then_overrides(assay, write):
    finished = assay("run", write("unsplit.yaml", UNSPLIT), "seed=2", "--jobs", 1)
    run = Run(finished.folder)
    answer, detail = run.section("evaluate")["answer"], run.section("evaluate")["findings"][0]
    for told in finished.err, Markup(page_of(run)).striptags():
        told = told.replace("`", "")
        sentences = answer, run.cautions[0], "seed=2", detail
        places = [told.index(one.replace("`", "")) for one in sentences]
        assert places == sorted(places)
    assert len(finished.err.partition("Which class?")[2].splitlines()) < 16


def test_a_cross_validated_answer_goes_before_a_later_one_on_training_rows(run):
    steps = "[{cross_validate: {model: GaussianNB}}, {fit: {model: GaussianNB}}, evaluate]"
    done = run(f"data: iris\nsteps: {steps}")
    assert done.findings[0] == done.section("cross_validate")["answer"]


def opening_of(run):
    """The words above the list of steps."""
    return Markup(page_of(run).partition("<body>")[2].partition('class="contents"')[0]).striptags()


def test_the_answer_stands_beside_its_baseline_and_the_ranking_score_is_named_as_such(run):
    done = run("data: diabetes\nrank_by: mae\nsteps: [split, {fit: {model: Ridge}}, evaluate]")
    metrics, words = done.metrics["evaluate"], opening_of(done)
    assert f"{metrics['r2']:.4g} R² {metrics['baseline']['r2']:.4g} baseline" in words
    assert f"ranked by another score: MAE {metrics['mae']:.4g}" in words
    assert "No cautions" in words and 'id="main-figure"' in page_of(done)
    for score in "r2", "mae", "mse", "rmse":
        assert scores.explanation(score) in Markup(page_of(done)).striptags()


@pytest.mark.parametrize("last", ["evaluate", "cross_validate: {model: Ridge, folds: 3}"])
def test_the_answer_stands_beside_the_strongest_baseline_by_name(run, last):
    months = pd.date_range("2000", periods=120, freq="MS")
    y = 10 * (months.month % 12) + months.year - 2000  # each month is 1 above the year before
    pd.DataFrame({"month": months, "y": y}).to_csv("series.csv", index=False)
    steps = "lag: {columns: y, time: month}, filter: {where: y_lag1 >= 0}, split: {time: month}"
    done = run(f"data: series.csv\ntarget: y\nsteps: [{steps}, fit: {{model: Ridge}}, {last}]")
    assert "baseline: always predicting the last season's value" in opening_of(done)
    if last == "evaluate":
        assert "MAE 1 baseline" in opening_of(done)


def test_entropy_is_a_score_of_clusters_and_not_of_a_tree(run):
    fit = "fit: {model: {DecisionTreeClassifier: {criterion: entropy}}}"
    tree = run(f"data: iris\nsteps: [{fit}, show_tree]")
    assert "entropy" in tree.metrics["show_tree"] and scoring.scores_of(tree) == {}
    assert scores.explanation("entropy") not in page_of(tree)
    assert scores.explanation("entropy") in page_of(run("data: iris\nsteps: [cluster: {k: 3}]"))


def test_every_score_of_ours_has_a_meaning_of_its_own():
    meanings = [metric.meaning for metric in scores.METRICS.values() if not metric.on_request]
    assert len(set(meanings)) == len(meanings) and scores.Metric.meaning not in meanings


def test_the_answering_steps_cautions_come_first_and_other_findings_stay_with_their_steps(run):
    done = run("data: iris\nsteps: [profile, split, {fit: {model: GaussianNB}}, evaluate]")
    done.section("profile").update(cautions=list("ABCD"), findings=["A detail of the data."])
    done.section("evaluate")["cautions"] = [f"Beware {number}." for number in range(4)]
    page = report.render(done).partition("<body>")[2]
    assert done.cautions[0] == "Beware 0." and page.index("Beware 3.") < page.index("<details>")
    assert page.index('id="step-profile"') < page.index("A detail") < page.index('id="step-split"')


def test_a_report_can_be_made_anew_from_a_folder_of_format_1():
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "format_1.zip")
    old = Run("threshold")
    assert old.findings[0] in Markup(report.render(old)).striptags()


def test_a_description_is_not_kept_for_other_data(run, write):
    cars = "description: Of cars\ndata: auto_mpg\nsteps: [{sample: {rows: 5}}]\n"
    other = run(cars, "data=iris")
    assert other.record["overrides"] == {"data": "iris"} and "Of cars" not in page_of(other)
    assert "<h1>trial: iris</h1>" in page_of(other)
    assert run(cars, "seed=1").record["description"] == "Of cars"
    assert run(cars, "description=Of flowers", "data=iris").record["description"] == "Of flowers"
    assert run(write("child.yaml", "extends: trial.yaml\ndata: iris")).record["description"] is None


def test_pictures_in_notes_are_embedded_and_move_with_the_folder(run, write):
    notes = "data: iris\nnotes: '![a](<my figs/é.png>)'\nsteps: [{scale: {notes: '![b](b.jpg)'}}]"
    experiment = write("work/noted.yaml", notes)
    Path("work/my figs").mkdir()
    contents = []
    for file in Path("work/my figs/é.png"), Path("work/b.jpg"):
        Image.new("RGB", (3, 2), "red").save(file)
        contents.append(base64.b64encode(file.read_bytes()).decode())
    moved = Run(shutil.move(run(experiment).folder, "moved"))
    shutil.rmtree("work")
    assert report.render(moved) == page_of(moved)
    for page in page_of(moved), page_of(run(moved.folder)):
        assert f"data:image/png;base64,{contents[0]}" in page
        assert f"data:image/jpeg;base64,{contents[1]}" in page


@pytest.mark.parametrize("source", ["private.png", "drawing.svg", "absent.png", ".", "a%00.png"])
def test_only_real_pictures_are_embedded(assay, write, source):
    write("private.png", "no picture")
    write("drawing.svg", "<svg><script>alert(1)</script></svg>")
    experiment = write("noted.yaml", f"data: iris\nnotes: '![fig]({source})'\nsteps: [scale]")
    finished = assay("run", experiment, "--jobs", 1)
    assert finished.status == 0 and "noted.yaml:2" in finished.err
    assert "is not shown" in page_of(Run(finished.folder))
    assert not (finished.folder / "notes").exists()


def test_a_picture_on_the_web_is_a_link():
    link = '<p><a href="https://example.com/a.png">fig</a></p>\n'
    assert markdown.render("![fig](https://example.com/a.png)") == link


def test_formulas_become_mathml_and_money_stays_money():
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in markdown.render("so $x^2$.")
    assert '<math display="block">' in markdown.render("$$\n\\frac{1}{n}\n$$")
    for money in "From $5 to $10.", "3$ and 4$", "US$ 5 or A$ 7":
        assert markdown.render(money) == f"<p>{money}</p>\n"
    assert r"$\nonsense{x}$</code>" in markdown.render(r"$\nonsense{x}$")


PIECES = [
    "$",
    "$$",
    "\\text{",
    "\\operatorname{",
    "\\tag{",
    "}",
    "<script>",
    "![",
    "](",
    ")",
    '"',
    "x",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_notes_never_become_a_script(notes):
    for wrapped in notes, f"${notes}$", f"![{notes}]({notes})":
        assert "<script" not in markdown.render(wrapped)
