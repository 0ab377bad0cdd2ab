import io
import os
import pickle
import subprocess
import sys
import textwrap
import time
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

import assay as api
from assay.cli import main
from assay.config.variants import parse_override
from assay.errors import Mistake
from assay.runs import painter

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def empty_folders(tmp_path, monkeypatch):
    """Each test has a working directory, a cache and a download folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASSAY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ASSAY_DATA", str(tmp_path / "downloads"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")  # a missing extra must not be fetched
    monkeypatch.delenv("MPLBACKEND", raising=False)  # a kernel would then show no figure


@pytest.fixture(autouse=True)
def blank_plots(request, monkeypatch):
    """Drawing is most of a small run, so only tests marked `plots` do it in this process."""
    if not request.node.get_closest_marker("plots"):
        monkeypatch.setattr(painter, "here", _blank)


def _blank(plot):
    pickle.dumps(plot.draw)  # as it must be, to reach the process that draws
    file, drawing = io.BytesIO(), Future()
    Image.new("L", (1, 1)).save(file, "png")
    drawing.set_result(file.getvalue())
    return drawing


@pytest.fixture
def shared(monkeypatch):
    """The path of a file of real data, which then serves the catalogue's downloads too."""

    def path(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"needs ../shared/data/{name}, which is not part of the project")
        monkeypatch.setenv("ASSAY_DATA", str(SHARED_DATA))
        return SHARED_DATA / name

    return path


@pytest.fixture
def write():
    def write(name, text):
        path = Path(name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def run(write):
    """Run a name, a path, a dict or YAML text, with `address=value` overrides."""

    def run(experiment, *overrides, **options):
        if isinstance(experiment, str) and "\n" in experiment:
            experiment = write("trial.yaml", experiment)
        options = {"cache": False, "jobs": 1} | options
        return api.run(experiment, dict(map(parse_override, overrides)), **options)

    return run


@pytest.fixture
def mistakes(run):
    """What is said of an experiment that must be refused."""

    def mistakes(experiment, *overrides):
        with pytest.raises(Mistake) as raised:
            run(experiment, *overrides)
        return str(raised.value)

    return mistakes


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def folder(self):
        return Path(self.out.splitlines()[-1])


@pytest.fixture
def assay(capsys):
    """The command line, in this process."""

    def assay(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return assay


@pytest.fixture
def python():
    """Run Python in a new process, which has loaded nothing and has no terminal."""

    def python(*arguments, **environment):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        return Finished(done.returncode, done.stdout, done.stderr)

    return python


@pytest.fixture
def wait_for():
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait_for
