import base64
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay import spreadsheets
from assay.errors import Mistake
from assay.runs import files, history, report
from assay.runs.record import strict_json
from assay.runs.run import Run
from assay.steps.clustering import fitting

QUICK = ("kmeans_iris", "choose_k.max_k=4", "--jobs", 1)


def test_the_folder_holds_what_is_promised(assay):
    finished = assay("run", *QUICK)
    folder = finished.folder
    assert re.fullmatch(r"outputs/kmeans_iris/\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d", folder.as_posix())
    assert {file.name for file in folder.iterdir()} == {
        *("config.yaml", "metrics.json", "run.json", "report.html", "log.txt"),
        *("scale", "choose_k", "cluster", "model"),
    }
    run = Run(folder)
    assert (run.record["format"], run.status, run.record["seed"]) == (2, "done", 0)
    assert run.record["parameters"]["cluster"]["pipeline"]["model__max_iter"] == 300
    assert list(run.record["seconds"]) == ["scale", "choose_k", "cluster"]
    assert (run.settings["cluster.k"], run.settings["scale.method"]) == ("auto", "zscore")
    assert "silhouette" in finished.err
    assert folder.relative_to("outputs").as_posix() in Path("outputs/index.html").read_text()


def test_a_moved_folder_runs_again_to_the_same_bytes_whatever_the_jobs(assay):
    moved = Path(shutil.move(assay("run", *QUICK, "seed=3").folder, "sent by mail é"))
    repeated = assay("run", moved, "--no-cache", "--jobs", 2)
    assert repeated.folder.parent.name == "kmeans_iris"
    assert (repeated.folder / "metrics.json").read_bytes() == (moved / "metrics.json").read_bytes()
    assert "Their results are the same" in repeated.err


@pytest.mark.parametrize(
    ("error", "status", "exit_status"),
    [
        (KeyboardInterrupt(), "interrupted", 1),
        (KeyError("bug"), "failed", 1),
        (Mistake("no"), "failed", 2),
    ],
)
def test_a_run_that_stops_keeps_what_it_finished(assay, monkeypatch, error, status, exit_status):
    def stop(*_):
        raise error

    monkeypatch.setattr(fitting, "cluster_each", stop)
    finished = assay("run", *QUICK)
    run = Run(finished.folder)
    assert (finished.status, run.status) == (exit_status, status)
    assert list(run.tables) == ["scale/scales"]
    assert "keeps 1 of 3 steps" in finished.err and "Traceback" not in finished.err
    assert "It finished 1 of 3 steps" in (run.folder / "report.html").read_text()


def test_an_output_folder_that_cannot_be_made_gets_a_plain_message(assay, write):
    finished = assay("run", *QUICK, "--out", write("taken", ""))
    assert finished.status == 1
    assert "Not a directory" in finished.err


def test_runs_started_in_one_second_get_a_folder_each():
    with ThreadPoolExecutor(12) as pool:
        folders = list(pool.map(files.new_folder, [Path("out/name")] * 12))
    assert len(set(folders)) == 12
    latest = files.new_folder(Path("out/name"))
    for folder in (*folders, latest):
        (folder / "run.json").touch()
    assert history.find("name", Path("out")) == latest


def test_metrics_are_strict_json_with_ten_digits():
    value = {1: [2 / 3, float("nan"), float("inf"), -0.0, 12345678901234]}
    assert (
        json.dumps(strict_json(value)) == '{"1": [0.6666666667, null, null, 0.0, 12345678901234]}'
    )


@pytest.mark.plots
def test_users_text_stays_text(assay, write):
    names = ["cost_$_per_$", "<b>x</b>", "=1+1", "a/b", "[red]x"]
    rows = [",".join(str((row * column) % 7) for column in range(2, 7)) for row in range(12)]
    write("odd.csv", "\n".join([",".join(names), *rows]))
    experiment = (
        "data: odd.csv\nnotes: '<script>alert(1)</script> ![](http://example.com/a.png) *so*'\n"
    )
    experiment += 'description: "[red]x \\e[2J"\nsteps: [scale, {cluster: {k: 2}}]'
    finished = assay("run", write("odd.yaml", experiment), "--jobs", 1)
    page = (finished.folder / "report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<em>so</em>" in page
    assert "<b>x" not in page and "<script" not in page and 'src="http' not in page
    assert "[red]x" in finished.err and "\x1b" not in finished.err
    assert "\n'=1+1," in (finished.folder / "scale" / "scales.csv").read_text()
    assert Run(finished.folder).tables["scale/scales"]["column"].tolist() == names


@given(st.text(alphabet="'=+-@\t\r1.ea ", max_size=6))
def test_no_cell_starts_a_formula_and_each_reads_back(text):
    escaped = spreadsheets.escape(text)
    assert spreadsheets.unescape(escaped) == text
    if escaped.startswith(tuple("=+-@\t\r")) and text.strip("-"):  # a dash is no formula
        assert re.fullmatch(r"[+-]\.?1[1.ea +-]*", escaped)  # a number, perhaps with a unit


def test_a_strangers_folder_cannot_lead_outside_itself(assay, write):
    folder, secret = assay("run", *QUICK).folder, write("secret.png", "private")
    (folder / "cluster" / "silhouettes.png").unlink()
    (folder / "cluster" / "silhouettes.png").symlink_to(secret)
    finished = assay("compare", folder, assay("run", *QUICK, "cluster.k=4").folder)
    with pytest.raises(Mistake, match="outside its run folder"):
        report.render(Run(folder))
    assert base64.b64encode(b"private").decode() not in finished.folder.read_text()
