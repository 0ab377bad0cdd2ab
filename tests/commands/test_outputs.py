"""No command loses a file of the user's."""

import errno
import shutil
import stat
from pathlib import Path

import pytest
from PIL import Image

from assay.runs import files

TABLE = "shop,x,y\n" + "".join(f"s{n % 2},{n},{2 * n + n % 5}\n" for n in range(40))
EXPERIMENT = """
data: train.csv
target: y
steps:
  - join: {data: shops.csv, on: shop}
  - split: {test: test.csv}
  - encode
  - fit: {model: Ridge}
"""
# How the first released version began its index.
OLD_INDEX = """<!doctype html>
<html lang="en">
<head>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
style-src 'unsafe-inline'">
<title>Runs</title>
"""


@pytest.fixture
def folder(run, write):
    write("train.csv", TABLE)
    write("test.csv", "shop,x,y\ns0,50,101\ns1,51,104\n")
    write("shops.csv", "shop,size\ns0,3\ns1,4\n")
    write("new.csv", "shop,x\ns0,7\n")
    return run(EXPERIMENT).folder


def contents():
    found = filter(Path.is_file, Path().rglob("*"))
    return {file: file.read_bytes() for file in found if file.parts[0] != "cache"}


def test_nothing_that_is_read_is_replaced_under_any_name(folder, assay, write):
    Path("link.csv").symlink_to("train.csv")
    Path("hard.csv").hardlink_to("test.csv")
    Path("experiment.csv").symlink_to("trial.yaml")
    Path("loop.csv").symlink_to("loop.csv")
    Path("shops.csv").write_text("shop,size\ns0,5\n")  # changed since the run
    write("moved.csv", TABLE)
    write("locked.csv", "mine").chmod(0o400)
    own = write(folder / "fit" / "table.csv", "part of the run")
    names = "train test shops link hard experiment loop moved locked nowhere/../train"
    before = contents()
    for output in [own, *(f"{name}.csv" for name in names.split())]:
        for command in (["predict", folder, "new.csv"], ["verify", folder]):
            refused = assay(*command, "-o", output)
            assert refused.status == 2 and "Choose another file" in refused.err, (command, output)
    assert assay("predict", folder, "new.csv", "-o", "nowhere/../new.csv").status == 2
    assert assay("verify", folder, "--data", "new.csv", "-o", "new.csv").status == 2
    assert contents() == before


def test_the_data_of_another_past_run_is_not_replaced(folder, assay, run, write):
    other = write("other.csv", TABLE + "s0,60,121\n")
    run({"data": "other.csv", "steps": ["profile"]})
    refused = assay("predict", folder, "new.csv", "-o", "other.csv")
    assert refused.status == 2 and "holds the data of the run" in refused.err
    assert other.read_text() == TABLE + "s0,60,121\n"


def test_export_replaces_neither_a_plugin_nor_a_read_only_file(folder, assay, write, monkeypatch):
    monkeypatch.setattr("assay.engine.plugins.loaded", {})
    write("mine.py", "VALUE = 1\n")
    write("locked.py", "mine").chmod(0o444)
    before = contents()
    for output in ("mine.py", "locked.py"):
        assert assay("export", folder, "--plugin", "mine.py", "-o", output).status == 2
    assert contents() == before


def test_a_file_that_is_replaced_keeps_its_mode_and_its_link(folder, assay, write):
    private = write("private.csv", "old")
    private.chmod(0o600)
    Path("link.csv").symlink_to(private)
    assert assay("predict", folder, "new.csv", "-o", "link.csv").status == 0
    assert "prediction" in private.read_text("utf-8") and Path("link.csv").is_symlink()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_verify_replaces_its_own_table_among_the_hand_ins(assay, write):
    write("hand-ins/zoë/essay.txt", "words")
    for _ in range(2):
        assert assay("verify", "hand-ins", "-o", "hand-ins/marks.csv").status == 1


def test_a_write_that_fails_leaves_the_old_file(write, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = write("marks.csv", "old")
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(OSError, match=r"marks\.csv"):
        files.write(file, "new")
    assert contents() == {Path("marks.csv"): b"old"}


def test_only_our_own_index_is_replaced(assay, write):
    write("trial.yaml", "data: iris\nsteps: [split]\n")
    page = write("site/index.html", "<title>Runs</title> My marathons")
    finished = assay("run", "trial.yaml", "--out", "site")
    assert finished.status == 0 and "left as it is" in finished.err
    second = shutil.copytree(finished.folder, "copy")
    assert "left as it is" in assay("compare", finished.folder, second, "--out", "site").err
    assert page.read_text() == "<title>Runs</title> My marathons"
    page.write_text(OLD_INDEX)
    for _ in range(2):
        latest = assay("run", "trial.yaml", "--out", "site").folder
        assert latest.name in page.read_text("utf-8")


def test_links_that_loop_among_images_are_named(mistakes):
    Path("images/cat").mkdir(parents=True)
    Image.new("L", (4, 4)).save("images/cat/1.png")
    Path("images/cat/here").symlink_to(".")
    Path("images/cat/up").symlink_to("..")
    assert "Remove the link" in mistakes("data: images\nsteps: [split]\n")
