"""What index.html says, read without a browser."""

import json
import ntpath
import shutil
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from filelock import FileLock

from assay.comparing import entries as index_entries
from assay.comparing import index_page as index
from assay.comparing import page as comparison_page
from assay.runs import pages

OUT = Path("outputs")
TREE = """
data: iris
steps: [split, {fit: {model: {DecisionTreeClassifier: {max_depth: 1}}}}, evaluate]
"""


def listed(name="trial"):
    entries = index_entries.entries(OUT, index_entries.stamps(OUT))
    return index.Experiment(name, [one for one in entries if one.experiment == name])


def folders(table):
    return [OUT / run.path for run in table.runs]


def marked(table):
    return [run in next(iter(table.best.values())) for run in table.runs]


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_comparable_runs_are_ranked_and_the_others_set_apart_with_the_reason(run):
    stump, deeper = run(TREE), run(TREE, "fit.model.max_depth=3")
    other = run(TREE, "data=wine", "fit.model.max_depth=3")
    flattered = run(TREE, "split.enabled=false", "fit.model.max_depth=9")
    assert flattered.metrics["evaluate"]["accuracy"] == 1
    ranked, apart, unranked = listed().tables
    assert folders(ranked) == [deeper.folder, stump.folder]
    assert marked(ranked) == [True, False]
    assert list(listed().varied["fit.model.max_depth"].values()) == ["1", "3", "3", "9"]
    assert folders(apart) == [other.folder] and "different data" in apart.heading
    assert folders(unranked) == [flattered.folder]
    assert "training set" in unranked.runs[0].main_score.why_unranked
    assert (OUT / "index.html").read_text().count('<tr class="top">') == 1


def test_the_lowest_error_is_best_and_level_runs_have_no_best(run):
    ridge = "data: diabetes\nrank_by: mae\nsteps: [{cross_validate: {model: Ridge}}]\n"
    run(ridge, "cross_validate.model.alpha=1000"), run(ridge, "cross_validate.model.alpha=1000")
    assert not any(marked(listed().tables[0]))
    good = run(ridge, "cross_validate.model.alpha=0.01")
    (table,) = listed().tables
    assert folders(table)[0] == good.folder and marked(table) == [True, False, False]
    assert "Ranked by <b>MAE</b>" in (OUT / "index.html").read_text()


def test_a_file_that_changed_under_its_name_is_a_change(run, write):
    for last in 6, 7:
        write("a.csv", f"x,y\n1,2\n2,4\n3,{last}\n")
        run("data: a.csv\nsteps: [scale]\n")
    first, second = listed().varied["data"].values()
    assert first != second and first.startswith("a.csv (")


def test_a_sweeps_variants_stand_with_the_lone_runs(run, assay):
    lone, sweep = run(TREE), run(TREE, "sweep.fit.model.max_depth=[2, 3]")
    saved = assay("compare", lone.folder, sweep.runs[0].folder).folder
    assert set(folders(listed().tables[0])) == {one.folder for one in (lone, *sweep.runs)}
    page = (OUT / "index.html").read_text()
    for file in sweep.folder / "report.html", saved:
        assert f'href="{file.relative_to(OUT).as_posix()}"' in page


def test_a_record_that_says_running_is_killed_once_nobody_holds_its_lock(run):
    folder = run(TREE).folder
    edit(folder / "run.json", status="running")
    (folder / "report.html").unlink()
    with FileLock(folder / ".lock"):
        assert listed().runs[0].status == "running"
    (entry,) = listed().runs
    assert (entry.status, entry.scores) == ("killed", {})
    assert "was killed" in entry.error and (OUT / entry.page).is_file()


def test_a_killed_sweep_says_so_and_its_finished_variants_are_ranked(run):
    folder = run(TREE, "sweep.fit.model.max_depth=[1, 3]").folder
    edit(folder / "sweep.json", status="running")
    (folder / "report.html").unlink()
    (sweep,) = listed().sweeps
    assert sweep.status == "killed" and (OUT / sweep.page).is_file()
    assert marked(listed().tables[0]) == [True, False]


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (lambda folder: (folder / "run.json").write_text("{"), "run.json is damaged"),
        (lambda folder: (folder / "run.json").unlink(), "no run.json"),
        (lambda folder: (folder / "config.yaml").unlink(), "config.yaml"),
        (lambda folder: (folder / "metrics.json").write_text("[]"), "metrics.json is damaged"),
        (lambda folder: edit(folder / "run.json", steps=[7]), "not as assay wrote them"),
        (lambda folder: edit(folder / "run.json", format=1, steps=[{}]), "not as assay wrote them"),
        (lambda folder: edit(folder / "run.json", format=99), "Upgrade assay"),
    ],
)
def test_a_damaged_run_is_listed_with_its_damage(run, damage, told):
    damage(run("data: iris\nsteps: [scale]\n").folder)
    index.after_run(OUT)
    page = (OUT / "index.html").read_text()
    assert "unreadable" in page and told in page


def test_runs_of_format_1_are_listed_and_ranked():
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "format_1.zip", OUT / "old")
    old = listed("old")
    assert [run.status for run in old.runs] == ["done"] * 5 and len(old.sweeps) == 1
    assert all(run.scores for run in old.runs)


def test_only_new_and_changed_folders_are_opened(run, monkeypatch):
    first, second = run(TREE).folder, run(TREE, "seed=1").folder
    page, opened, read = (OUT / "index.html").read_text(), [], index_entries.read
    monkeypatch.setattr(index_entries, "read", lambda *args: opened.append(args[1]) or read(*args))
    index.after_run(OUT)
    assert (opened, (OUT / "index.html").read_text()) == ([], page)
    edit(second / "run.json", description="Edited")
    shutil.rmtree(first)
    assert (listed().latest.description, opened) == ("Edited", [f"trial/{second.name}"])
    (OUT / index_entries.CACHE_FILE).write_text("spoilt")
    assert folders(listed().tables[0]) == [second]


def test_links_survive_windows_paths_on_two_drives(monkeypatch):
    class OnWindows(PureWindowsPath):
        def absolute(self):
            return self

    for module in pages, comparison_page:
        windows = SimpleNamespace(path=ntpath, sep="\\", fsencode=str.encode)
        monkeypatch.setattr(module, "os", windows)
    page = OnWindows(r"C:\out\comparisons\1")
    assert (
        comparison_page.address_of(OnWindows(r"C:\out\a #1\report.html"), page)
        == "../../a%20%231/report.html"
    )
    assert (
        comparison_page.address_of(OnWindows(r"D:\a #1\report.html"), page)
        == "file:///D:/a%20%231/report.html"
    )
