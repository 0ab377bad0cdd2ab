"""A published network's features, exported as plain Keras code."""

import numpy as np
import pytest

from assay.errors import Mistake
from assay.pretrained.weights import locate

RESNET = "timm/resnet18.a1_in1k"


def test_the_script_gives_the_runs_features(run, exported):
    try:
        revision = locate(RESNET, download=True).revision
    except Mistake as mistake:
        pytest.skip(f"needs the network, to download {RESNET}: {mistake}")
    images = np.random.default_rng(0).integers(0, 256, (20, 12, 16, 3), np.uint8)
    np.savez("noise.npz", x=images, y=np.arange(20) % 2)
    features = {"transform": {"model": {"Pretrained": {"name": RESNET, "size": 32}}}}
    steps = ["split", features, {"fit": {"model": "LogisticRegression"}}, "evaluate"]
    done = run({"data": "noise.npz", "steps": steps})
    ran = exported(done)
    assert ran.is_plain and revision in ran.source
    assert "keras-hub" in ran.source.partition("pip install")[2].splitlines()[0]
    assert ran.values["model"][0] is ran.values["transformer"]
    rows = images.reshape(20, -1)
    expected = done.model.pipeline[0].transform(rows)
    assert ran.values["model"][0].transform(rows) == pytest.approx(expected, abs=1e-3)
