"""The wheel, away from the checkout and without the extras."""

import shutil
import subprocess
import sys
from pathlib import Path

import assay as api

ROOT = Path(__file__).parents[1]
WITHOUT_EXTRAS = """
import sys
sys.modules |= dict.fromkeys(["keras", "tensorflow", "distributed", "hmmlearn", "skimage"])
import assay.cli
assert "unpacked" in assay.cli.__file__
assay.cli.program()
"""


def test_the_wheel_carries_all_it_needs_and_a_network_says_what_to_install(python, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), "unpacked", "zip")

    def assay(*words):
        return python("-c", WITHOUT_EXTRAS, *words, PYTHONPATH=str(tmp_path / "unpacked"))

    assert api.load(assay("run", "kmeans_iris").folder).metrics["choose_k"]["elbow"] == 3
    assert assay("check", "china_gdp_sigmoid").status == 0
    network = assay("run", "cnn_digits")
    assert network.status == 2 and "pip install tensorflow" in network.err
