"""Extras that install themselves, and what differs on Windows, by simulation."""

import sys
import zipfile
from pathlib import Path

import pytest

from assay import extras, index
from assay.errors import Mistake
from assay.networks import backend
from assay.runs import files


@pytest.fixture
def checkout(write, monkeypatch, tmp_path):
    """A checkout whose extra `patterns` is a made-up package, on offer in two versions."""
    for version in ("1", "2"):
        with zipfile.ZipFile(f"made_up-{version}-py3-none-any.whl", "w") as wheel:
            about = f"made_up-{version}.dist-info"
            wheel.writestr("made_up.py", f"VERSION = {version}")
            wheel.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: made_up\nVersion: {version}\n"
            )
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{about}/RECORD", "")
    write("pyproject.toml", '[project.optional-dependencies]\npatterns = ["made_up"]')
    write("requirements.lock", "made_up==1")
    Path(".venv").mkdir()
    for option, value in {"NO_INDEX": 1, "FIND_LINKS": tmp_path, "TARGET": "site"}.items():
        monkeypatch.setenv(f"PIP_{option}", str(value))
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setattr(extras, "ROOT", tmp_path)
    monkeypatch.setitem(extras._EXTRA_AND_PACKAGE, "made_up", ("patterns", "made_up"))
    monkeypatch.setitem(index.modules("NEEDS"), "Ridge", "assay.models.made_up")
    return tmp_path


LINE = "data: {columns: {x: [1, 2, 3, 4], y: [9, 7, 5, 3]}}\ntarget: y\n"


def test_a_run_installs_an_extra_from_the_lock_and_says_so(checkout, monkeypatch, write, assay):
    monkeypatch.setattr(sys, "prefix", str(checkout / ".venv"))
    file = write("a.yaml", LINE + "steps: [fit: {model: {Pipeline: {steps: [Ridge]}}}]")
    assert "Ridge needs made_up. Installing it" in assay("run", file).err
    assert Path("site/made_up.py").read_text() == "VERSION = 1"


def test_another_environment_is_never_changed(checkout):
    extras.install_for(["Ridge"])
    with pytest.raises(Mistake, match="pip install made_up"):
        extras.require("made_up", "hog")
    assert not Path("site").exists()


@pytest.fixture
def without_keras(checkout, monkeypatch):
    """A checkout without Keras, and the extras that were to be installed in it."""
    installed = []
    monkeypatch.setattr(sys, "prefix", str(checkout / ".venv"))
    monkeypatch.setitem(sys.modules, "keras", None)
    monkeypatch.setattr(extras, "_install", lambda extra: installed.append(extra) or "offline")
    backend.load_keras.cache_clear()
    return installed


def test_only_a_run_that_needs_an_extra_installs_it(without_keras, run, write, assay):
    done = run(LINE + "steps: [profile, fit: {model: KerasRegressor, enabled: false}]")
    assert done.status == "done"
    file = write("a.yaml", LINE + "steps: [fit: {model: KerasRegressor}]")
    assert "pip install tensorflow" in assay("check", file).err
    config = done.file("config.yaml")
    config.write_text(config.read_text().replace("enabled: false", "enabled: true"))
    assert "tensorflow" in assay("verify", done.folder).out
    assert without_keras == []
    assert "could not be installed: offline" in assay("run", file).err
    assert without_keras == ["tensorflow"]


@pytest.fixture
def open_elsewhere(monkeypatch):
    """As on Windows, replacing a file fails so many times."""

    def for_attempts(attempts):
        real, refusals = Path.replace, iter(range(attempts))

        def replace(source, target):
            if next(refusals, None) is not None:
                raise PermissionError(13, "Access is denied")
            return real(source, target)

        monkeypatch.setattr(Path, "replace", replace)
        monkeypatch.setattr(files, "PAUSES", (0,) * 5)

    return for_attempts


def test_a_file_that_is_open_for_a_moment_is_replaced(write, open_elsewhere):
    file = write("a.csv", "old")
    open_elsewhere(3)
    files.write(file, "new")
    assert file.read_text() == "new"


def test_a_file_that_stays_open_is_named_and_kept(write, open_elsewhere):
    file = write("a.csv", "old")
    open_elsewhere(99)
    with pytest.raises(PermissionError, match=r"close it.*a\.csv"):
        files.write(file, "new")
    assert [one.read_text() for one in Path().glob("*a.csv*")] == ["old"]


def test_a_minus_sign_survives_a_pipe_in_windows_encoding(write, python):
    data = "{columns: {x: [1, 2, 3, 4], y: [9, 7, 5, 3]}}"
    file = write("a.yaml", f"data: {data}\ntarget: y\nsteps: [fit: {{model: LinearRegression}}]")
    told = python("-m", "assay", "run", file, "--jobs", 1, PYTHONIOENCODING="ascii").err
    assert "11 - 2 x x" in told
