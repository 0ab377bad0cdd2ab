"""Each shipped experiment exports as code that gives its metrics without assay."""

import pytest

from assay import index, locations
from assay.exporting.walk import writer_of

pytestmark = pytest.mark.filterwarnings("ignore")
# These need a download, or train a network, which has tests of its own.
LEFT_OUT = (
    "cnn_",
    "network_",
    "faces_",
    "co2_",
    "kmeans_weather",
    "hmm_seasons",
    "kmeans_iris_sweep",
)
FILES = sorted(locations.EXPERIMENTS.glob("*.yaml"))
NAMES = [file.stem for file in FILES if not file.stem.startswith(LEFT_OUT)]
MOST_LINES = 200


def test_every_step_has_a_writer():
    assert [step for step in index.modules("STEPS") if writer_of(step) is None] == []


@pytest.mark.parametrize("name", NAMES)
def test_its_script_gives_its_metrics(name, run, exported):
    if name.startswith("hmm"):
        pytest.importorskip("hmmlearn")
    done = run(name)
    done = getattr(done, "runs", [done])[0]
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
    assert len(ran.source.splitlines()) <= MOST_LINES


def test_each_writer_is_named_after_a_step_or_a_class():
    for name in index.modules("SCRIPTS"):
        assert callable(index.load("SCRIPTS", name))
        prefixes = ("edit_", "make_", "fitted_", "evaluate_")
        assert name in index.modules("STEPS") or name.startswith(prefixes)
