import csv
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from assay.marking import hand_ins
from assay.runs import report
from assay.runs.run import Run

LINE = "data: mine/line.csv\ntarget: y\nsteps: [split, {fit: {model: Ridge}}, evaluate]\n"
TABLE = "x,y\n" + "".join(f"{n},{2 * n + n % 5}\n" for n in range(40))
FORMAT_1 = Path(__file__).parents[1] / "results" / "fixtures" / "format_1.zip"


@pytest.fixture
def hand_in(run, write):
    """A student's folder, whose data is no longer where they had it."""
    write("mine/line.csv", TABLE)
    folder = Path(shutil.copytree(run(LINE).folder, "hand-ins/ann"))
    shutil.rmtree("mine")
    write("course/week 3/renamed.txt", TABLE)
    write("course/line.csv", TABLE + "1,1\n")
    return folder


@pytest.fixture
def verified(assay):
    """The saved table's rows by the last part of their names, and the exit status."""

    def verified(top="hand-ins", *options):
        finished = assay("verify", top, *options, "--jobs", 1, "-o", "marks.csv")
        rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
        assert len(finished.out.splitlines()) == len(rows)
        return {Path(row["hand-in"]).name: row for row in rows}, finished.status

    return verified


def edit(file, change):
    content = json.loads(file.read_text("utf-8"))
    change(content)
    file.write_text(json.dumps(content), "utf-8")


def replace(file, old, new):
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode(), 1))


def render_again(folder):
    (folder / "report.html").write_bytes(report.render(Run(folder)).encode())


def copies(folder, *names):
    return [Path(shutil.copytree(folder, folder.with_name(name))) for name in names]


def outcomes(rows):
    return {name: row["outcome"] for name, row in rows.items()}


def test_whatever_a_marker_reads_is_checked(hand_in, verified):
    edited = copies(hand_in, "report", "table", "figure", "swapped", "sentence", "lost", "metrics")
    page, table, figure, swapped, sentence, lost, metrics = edited
    Image.new("L", (2, 2)).save(swapped / "evaluate/predicted.png")
    replace(page / "report.html", "<h1>", "<h1>Perfect ")
    replace(table / "evaluate/predictions.csv", "\r\n", "\r\n9")
    shutil.copy(FORMAT_1, next(figure.glob("evaluate/*.png")))
    edit(sentence / "run.json", lambda record: record["steps"][-1].update(answer="Perfect."))
    (lost / "evaluate/scores.csv").unlink()
    (config,) = copies(hand_in, "config")
    replace(config / "config.yaml", "seed: 0", "seed: 1")
    edit(metrics / "metrics.json", lambda own: own["evaluate"].update(mae=0.5))
    for folder in (figure, sentence, metrics):
        render_again(folder)
    rows, status = verified("hand-ins", "--data", "course")
    expected = {"ann": "holds", "config": "differs"} | {one.name: "edited" for one in edited}
    assert (outcomes(rows), status) == (expected, 1)
    assert "evaluate.mae: the folder says 0.5, running it gives" in rows["metrics"]["why"]
    assert rows["config"]["why"].startswith("evaluate.r2")
    assert rows["swapped"]["why"].startswith("evaluate/predicted.png")
    assert "predictions.csv, line 2" in rows["table"]["why"]
    assert "Perfect" not in Path(rows["report"]["report made anew"]).read_text("utf-8")


def test_with_data_only_that_data_counts(hand_in, verified, run, write):
    write("mine/line.csv", TABLE.rpartition("\n39")[0])
    shutil.copytree(run(LINE).folder, "hand-ins/trimmed")
    shutil.copytree(run(LINE, "data=diabetes", "target=bmi").folder, "hand-ins/built-in")
    rows, status = verified("hand-ins", "--data", "course")
    expected = {"ann": "holds", "trimmed": "other data", "built-in": "other data"}
    assert (outcomes(rows), status) == (expected, 1)
    rows, _ = verified()
    assert outcomes(rows) == {"ann": "cannot be checked", "trimmed": "holds", "built-in": "holds"}
    assert "--data" in rows["ann"]["why"] and rows["trimmed"]["data"] == "line.csv, 39 rows"


def test_what_git_and_windows_do_to_a_folder_is_no_edit(hand_in, verified, write):
    for table in hand_in.rglob("*.csv"):
        table.write_bytes(table.read_bytes().replace(b"\r\n", b"\n"))
    for file in [hand_in / name for name in ("report.html", "config.yaml", "run.json")]:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    write(hand_in / "evaluate/Thumbs.db", "")
    row = verified("hand-ins", "--data", "course")[0]["ann"]
    assert (row["outcome"], row["why"]) == ("holds", "")


def test_another_revision_of_this_version_is_not_called_edited(hand_in, verified):
    edit(hand_in / "run.json", lambda record: record.update(source="other"))
    replace(hand_in / "report.html", "<h1>", "<h1 class=title>")
    row = verified("hand-ins", "--data", "course")[0]["ann"]
    assert row["outcome"] == "numbers hold" and "another revision" in row["why"]


def test_no_machine_rounds_an_accuracy(run, verified):
    done = run("data: iris\nsteps: [split, {fit: {model: GaussianNB}}, evaluate]\n")
    folder = Path(shutil.copytree(done.folder, "hand-ins/ann"))
    edit(folder / "run.json", lambda record: record.update(machine="Darwin arm64"))
    raised = done.metrics["evaluate"]["accuracy"] + 0.0005
    edit(folder / "metrics.json", lambda own: own["evaluate"].update(accuracy=raised))
    render_again(folder)
    assert outcomes(verified()[0]) == {"ann": "edited"}


def test_every_hand_in_gets_a_line_in_whatever_form_it_came(hand_in, verified, write):
    shutil.make_archive("hand-ins/flat", "zip", hand_in)
    no_record, broken = copies(hand_in, "no-record", "broken")
    (no_record / "run.json").unlink()
    (copies(hand_in, "no-config")[0] / "config.yaml").unlink()
    (broken / "config.yaml").write_text("steps: [")
    for name in ("empty/essay.txt", "cut.zip", "packed.rar", "=sum.pdf"):
        write(f"hand-ins/{name}", "words")
    with zipfile.ZipFile("hand-ins/windows.zip", "w") as archive:
        for file in filter(Path.is_file, hand_in.rglob("*")):
            archive.writestr(
                "\\".join(("bob", *file.relative_to(hand_in).parts)), file.read_bytes()
            )
    expected = dict.fromkeys(("ann", "flat.zip", "bob"), "holds") | dict.fromkeys(
        ("no-record", "no-config", "broken", "empty", "cut.zip", "packed.rar", "=sum.pdf"),
        "cannot be checked",
    )
    rows, status = verified(
        shutil.make_archive("class", "zip", ".", "hand-ins"), "--data", "course"
    )
    assert (outcomes(rows), status) == (expected, 1)
    assert rows["no-config"]["why"].startswith("It has no config.yaml.")
    assert "no run.json" in rows["no-record"]["why"] and "not valid YAML" in rows["broken"]["why"]


def test_no_code_of_a_hand_in_is_run(hand_in, verified, write):
    for name in ("sitecustomize.py", "conftest.py", "steps.py", "model/pipeline.skops"):
        write(hand_in / name, "open('ran', 'w').close()")
    rows, _ = verified("hand-ins", "--data", "course")
    assert "Added, and not checked" in rows["ann"]["why"] and not Path("ran").exists()


def test_another_machine_is_not_called_wrong_but_is_no_licence(hand_in, verified):
    edit(hand_in / "run.json", lambda record: record["versions"].update(numpy="1.0.0"))
    drawn, drifted, forged = copies(hand_in, "drawn", "drifted", "forged")
    next(drawn.glob("evaluate/*.png")).write_bytes(b"\x89PNG" + bytes(range(40)))
    for folder, factor in [(drifted, 1.01), (forged, 0.5)]:
        edit(
            folder / "metrics.json",
            lambda m, by=factor: m["evaluate"].update(mae=m["evaluate"]["mae"] * by),
        )
    for folder in (hand_in, drawn, drifted, forged):
        render_again(folder)
    rows, _ = verified("hand-ins", "--data", "course")
    assert outcomes(rows) == {
        "ann": "holds",
        "drawn": "numbers hold",
        "drifted": "cannot be checked",
        "forged": "edited",
    }
    assert "numpy 1.0.0" in rows["drifted"]["why"] and rows["drawn"]["report made anew"]


def test_a_sweep_is_one_hand_in_and_its_page_is_checked(run, verified):
    sweep = run("data: iris\nsteps: [{cluster: {k: 2}}]\nsweep: {cluster.k: [2, 3]}\n")
    (edited,) = copies(Path(shutil.copytree(sweep.folder, "hand-ins/ann")), "bob")
    replace(edited / "report.html", ">cluster.k=2<", ">cluster.k=3<")
    assert outcomes(verified()[0]) == {"ann": "holds", "bob": "edited"}


def test_format_1_is_checked_as_far_as_it_can_be(verified):
    shutil.unpack_archive(FORMAT_1, "old")
    honest = Path(shutil.copytree("old/sweep/1_max_depth=1", "hand-ins/ann"))
    shutil.copytree("old/sweep", "hand-ins/sweep")
    (edited,) = copies(honest, "bob")
    replace(edited / "report.html", "93.8%", "99.1%")
    rows, _ = verified("hand-ins", "--data", "old/customers.csv")
    assert outcomes(rows) == dict.fromkeys(["ann", "bob", "sweep"], "numbers hold")
    made_anew = Path(rows["bob"]["report made anew"]).read_text("utf-8")
    assert "93.8%" in made_anew and "99.1%" not in made_anew


def test_links_that_loop_stop_no_marking(hand_in, verified, write):
    (looping,) = copies(hand_in, "a-loop")
    write("hand-ins/no-run/essay.txt", "words")
    for folder in (looping, Path("hand-ins/no-run"), Path("course")):
        (folder / "here").symlink_to(".")
        (folder / "again").symlink_to(".")
        (folder / "itself").symlink_to("itself")
    rows, _ = verified("hand-ins", "--data", "course")
    unchecked = dict.fromkeys(["a-loop", "no-run"], "cannot be checked")
    assert outcomes(rows) == {"ann": "holds"} | unchecked
    assert "Remove the link" in rows["a-loop"]["why"]


def test_the_zips_in_a_zip_share_its_limit(verified, monkeypatch):
    monkeypatch.setattr(hand_ins, "MOST_GIGABYTES", 0.001)
    Path("hand-ins").mkdir()
    for name in ("a.zip", "b.zip"):
        with zipfile.ZipFile(f"hand-ins/{name}", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("zeros", bytes(600_000))
    rows, _ = verified("hand-ins")
    assert not any("limit" in row["why"] for row in rows.values())
    rows, _ = verified(shutil.make_archive("class", "zip", "hand-ins"))
    assert "limit" not in rows["a.zip"]["why"] and "limit" in rows["b.zip"]["why"]
