"""Keras's backend is chosen as it loads, so JAX gets a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("jax")
TINY = """
data: iris
steps:
  - fit: {model: {KerasClassifier: {layers: [Dense: 2], epochs: 1}}}
"""
SCRIPT = """
import os, pickle, random
import numpy as np
from sklearn.base import clone
from assay.networks import backend
from assay.networks.estimators import KerasClassifier

def process():
    return dict(os.environ), random.getstate(), np.random.get_state()[1].tolist()

before = process()
y = np.arange(64) % 2
x = np.random.default_rng(0).integers(100, size=(64, 6, 6, 1)) + 100 * y[:, None, None, None]
x = x.astype(np.uint8)
settings = KerasClassifier(
    ["Normalization", {"ConvBlock": 4}, {"Dropout": 0.2}, "Flatten"], {"ConvMuon": 0.05},
    epochs=4, batch_size=8, flip=True, shift=1, class_weight="balanced", random_state=0,
)
fitted = clone(settings).fit(x, y)
assert not backend.on_tensorflow() and fitted.score(x, y) == 1
assert fitted.history_["loss"][-1] < fitted.history_["loss"][0] / 2
plain = np.asarray(fitted.network()(x.astype("float32")))
assert np.allclose(pickle.loads(pickle.dumps(fitted)).predict_proba(x), plain, atol=1e-6)

assert clone(settings).fit(x, y).history_ == fitted.history_
assert process() == before, "the caller's process has changed"
backend.load_keras().visualization.plot_image_gallery(x[:1], show=False, path="gallery.png")
"""


def test_the_command_runs_a_network_on_jax():
    Path("tiny.yaml").write_text(TINY)
    environment = os.environ | {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-m", "assay", "run", "tiny.yaml", "--jobs=1"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_network_learns_on_jax_and_leaves_the_callers_process_as_it_was():
    environment = os.environ | {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
