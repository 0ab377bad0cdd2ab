import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from assay import locations
from assay.engine import environment
from assay.engine.cache import Cache
from assay.models.validation import folds

LINE = """
data: line.csv
target: y
steps: [{keep: {columns: x}}, scale, {fit: {model: Ridge}}, evaluate]
"""
ALL = ["keep", "scale", "fit", "evaluate"]


@pytest.fixture
def again(run, write):
    """Run it once; calling this runs it again and gives the steps that came from the cache."""
    write("line.csv", "x,z,y\n" + "".join(f"{n},0,{2 * n + n % 3}\n" for n in range(1, 9)))
    assert run(LINE, cache=True).record["cached"] == []
    return lambda *overrides: run(LINE, *overrides, cache=True).record["cached"]


def contents(folder):
    changing = ("run.json", "log.txt", "report.html")
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {f.relative_to(folder): f.name in changing or f.read_bytes() for f in files}


@pytest.mark.plots
def test_a_hit_writes_the_same_folder_as_a_miss(run):
    miss, hit = (run("kmeans_iris", "choose_k.max_k=4", cache=True) for _ in range(2))
    assert hit.record["cached"] == ["scale", "choose_k", "cluster"]
    assert contents(hit.folder) == contents(miss.folder)
    assert hit.sections == miss.sections


def test_a_late_change_keeps_the_earlier_steps_and_gives_what_a_fresh_run_gives(again, run):
    assert again("fit.model.alpha=5") == ["keep", "scale"]
    resumed, fresh = (run(LINE, "fit.model.alpha=5", cache=on) for on in (True, False))
    assert resumed.metrics == fresh.metrics
    assert again("scale.method=range") == ["keep"]


def test_prose_is_no_part_of_the_key(again):
    assert again("description=New words", "fit.notes=More") == ALL


def test_one_digit_changed_with_size_and_time_kept_is_a_miss(again):
    file = Path("line.csv")
    before = file.stat()
    file.write_text(file.read_text().replace("8,0,18", "8,0,19"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert again() == []


@pytest.fixture
def fresh_environment():
    def forget():
        for remembered in (environment._installed, environment.own_source):
            remembered.cache_clear()

    yield forget
    forget()


def test_a_changed_library_is_a_miss(fresh_environment, again, monkeypatch):
    monkeypatch.setitem(environment.versions(), "scikit-learn", "99")
    fresh_environment()
    assert again() == []


def test_a_changed_default_is_a_miss(fresh_environment, again, monkeypatch):
    copy = shutil.copytree(locations.PACKAGE, "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(environment, "PACKAGE", Path(copy))
    fresh_environment()
    assert again() == ALL
    source = Path(copy, "steps", "preprocessing", "scale.py")
    source.write_text(source.read_text().replace('= "zscore"', '= "range"'))
    fresh_environment()
    assert again() == []


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-9] + b"x" * 9])
def test_a_damaged_entry_is_done_again(again, damage):
    for file, _ in Cache().entries():
        file.write_bytes(damage(file.read_bytes()))
    assert again() == []
    assert again() == ALL


def test_warnings_are_replayed(run):
    slow = "data: wine\nsteps: [{fit: {model: {LogisticRegression: {max_iter: 1}}}}]\n"
    hit = [run(slow, cache=True) for _ in range(2)][1]
    assert hit.record["cached"] == ["fit"]
    assert "ConvergenceWarning" in (hit.folder / "log.txt").read_text()


def test_the_split_of_the_check_is_reused_with_its_departure(run):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "y"])
    pd.concat([rows, rows.head(10)]).to_csv("rows.csv", index=False)
    with patch.object(folds, "train_test_split", wraps=folds.train_test_split) as splitting:
        done = run({"data": "rows.csv", "target": "y", "steps": ["split"]})
    assert splitting.call_count == 1
    assert [one["what"] for one in done.sections[0]["departures"]] == ["duplicate rows"]


def test_the_data_is_kept_once_however_many_steps_edit_it(run):
    steps = [{"drop": {"columns": f"x{n}", "name": f"drop{n}"}} for n in range(1, 6)]
    run(
        {"data": {"make_blobs": {"n_samples": 10_000, "n_features": 20}}, "steps": steps},
        cache=True,
    )
    assert sum(size for _, size in Cache().entries()) < 1.2 * 10_000 * 21 * 8


def test_the_least_recently_used_entries_go_first(monkeypatch):
    monkeypatch.setenv("ASSAY_CACHE_MB", "1")
    cache = Cache()
    for age, name in enumerate("abc"):
        cache.put(name, bytes(400_000))
        os.utime(next(cache.folder.glob(f"{name}.*")), (age, age))
    cache.get("a")
    cache.put("too big", bytes(2_000_000))
    cache.trim()
    assert [name for name in ("a", "b", "c", "too big") if cache.get(name)] == ["a", "c"]


def test_simultaneous_users_never_see_half_an_entry():
    def write_and_read(number):
        cache = Cache()
        cache.put("key", bytes([number]) * 300_000)
        return cache.get("key")

    with ThreadPoolExecutor(8) as pool:
        seen = list(pool.map(write_and_read, range(40)))
    assert all(value == value[:1] * 300_000 for value in seen)


def test_clearing_leaves_other_files_alone(again, assay):
    other = Cache().folder / "thesis.txt"
    other.write_text("mine")
    assert "0 entries" in assay("cache", "clear").out
    assert other.exists() and again() == []


def test_a_cache_that_cannot_be_written_is_said_and_done_without(assay, monkeypatch, write):
    monkeypatch.setenv("ASSAY_CACHE", str(write("a file", "")))
    finished = assay("run", "kmeans_iris", "choose_k.max_k=3", "--jobs", 1)
    assert finished.status == 0
    assert "Going on without the cache" in finished.err
