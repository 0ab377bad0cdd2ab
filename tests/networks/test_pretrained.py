"""Published networks, with the real weights of a small one."""

import json
import shutil
import threading
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import assay as api
from assay import locations
from assay._compat import import_keras_hub
from assay.errors import Mistake
from assay.models.saving import replay
from assay.networks import saving
from assay.networks.backend import load_keras
from assay.networks.layers import Stack
from assay.pretrained import transformer
from assay.pretrained.transformer import Pretrained
from assay.pretrained.weights import locate

hub = pytest.importorskip("huggingface_hub")
RESNET = "timm/resnet18.a1_in1k"
FEATURES = """
data: pictures
steps:
  - split
  - transform: {model: {Pretrained: {name: timm/resnet18.a1_in1k, size: 32}}}
  - cross_validate: {model: LogisticRegression, folds: 2}
  - fit: {model: LogisticRegression}
  - evaluate
"""
LAYER = """
data: pictures
steps:
  - fit:
      model:
        KerasClassifier:
          layers: [Pretrained: {name: timm/resnet18.a1_in1k, size: 32}]
          epochs: 1
          validation: 0
"""


@pytest.fixture(scope="module")
def weights():
    try:
        return locate(RESNET, download=True)
    except Mistake as mistake:
        pytest.skip(f"needs the network, to download {RESNET}: {mistake}")


@pytest.fixture(autouse=True)
def images():
    """Noisy stripes, across or down, which are also saved in pictures/."""
    pixels = np.random.default_rng(0).integers(0, 100, (20, 32, 32, 3), np.uint8)
    pixels[:10, ::4] += 150
    pixels[10:, :, ::4] += 150
    for number, image in enumerate(pixels):
        folder = Path("pictures", "across" if number < 10 else "down")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number:02}.png")
    transformer._features.clear()
    return pixels


@pytest.fixture
def requests(monkeypatch, tmp_path):
    """A computer with no weights and no network. This lists what it tried to download."""
    asked, real = [], hub.snapshot_download

    def download(name, *, local_files_only, **options):
        if not local_files_only:
            asked.append((name, options["revision"]))
        return real(name, local_files_only=True, cache_dir=tmp_path / "hub", **options)

    def go_offline():
        monkeypatch.setattr(hub, "snapshot_download", download)
        transformer._compiled_network.cache_clear()
        transformer._features.clear()
        return asked

    return go_offline


@cache
def backbone_of(folder):
    load_keras()
    return import_keras_hub().models.Backbone.from_preset(str(folder))


def test_the_features_are_the_librarys_alone_or_among_others(weights, images):
    fitted = Pretrained(RESNET, size=32, shape=(32, 32, 3)).fit(images)
    features = fitted.transform(images.reshape(20, -1))
    standardised = (images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    maps = np.asarray(backbone_of(weights.folder)(standardised))
    assert features == approx(maps.mean(axis=(1, 2)), abs=1e-3)
    transformer._features.clear()
    assert np.array_equal(fitted.transform(images[11:12]), features[11:12])


def test_features_are_computed_once_and_predict_uses_the_recorded_revision(
    weights, run, requests, monkeypatch
):
    seen, real = [], transformer._features_of
    with monkeypatch.context() as patched:
        patched.setattr(transformer, "_features_of", lambda *one: seen.append(1) or real(*one))
        done = run(FEATURES, cache=True)
        transformer._features.clear()  # as in a new process
        run(FEATURES, "seed=1", cache=True)
    assert len(seen) == 20 + 2  # the images, and the two that test a saved model
    assert done.metrics["evaluate"]["accuracy"] == 1
    assert weights.revision in done.file("run.json").read_text("utf-8")
    asked = requests()
    with pytest.raises(Mistake, match=f"tree/{weights.revision} in "):
        api.predict(done.folder, "pictures")
    assert asked == [(RESNET, weights.revision)]
    shutil.copytree(weights.folder, locations.downloads() / RESNET / weights.revision)
    assert api.predict(done.folder, "pictures")["prediction"].tolist() == (
        ["across"] * 10 + ["down"] * 10
    )


def test_batches_of_new_images_go_through_the_network_on_one_thread(weights, run, monkeypatch):
    done = run(FEATURES)
    transformer._features.clear()
    threads, real = set(), transformer._features_of

    def features_of(*arguments):
        threads.add(threading.current_thread())
        return real(*arguments)

    monkeypatch.setattr(transformer, "_features_of", features_of)
    monkeypatch.setattr(replay, "VALUES_AT_A_TIME", 5 * 32 * 32 * 3)
    predicted = api.predict(done.folder, "pictures")["prediction"]
    assert predicted.tolist() == ["across"] * 10 + ["down"] * 10
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("experiment", [FEATURES, LAYER], ids=["transformer", "layer"])
def test_check_downloads_nothing_and_run_says_what_to_fetch(experiment, assay, write, requests):
    asked, file = requests(), write("a.yaml", experiment)
    assert assay("check", file).status == 0 and not asked
    refused = assay("run", file)
    message = "".join(refused.err.split())
    assert refused.status == 2 and asked == [(RESNET, None)]
    assert "model.safetensors" in message and str(locations.downloads() / RESNET) in message


def test_verify_downloads_nothing(weights, run, assay, requests):
    done = run(FEATURES, "cross_validate.enabled=false")
    asked = requests()
    verified = assay("verify", done.folder, "--data", "pictures", "--jobs", 1)
    assert "not on this computer" in " ".join(verified.out.split()) and not asked


def test_a_folder_that_changes_is_noticed(weights, run):
    folder = Path(shutil.copytree(weights.folder, "mine"))
    in_folder = (FEATURES, "transform.model.name=mine", "cross_validate.enabled=false")
    done = run(*in_folder, cache=True)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"registered_name": "Lambda"}))
    with pytest.raises(Mistake, match="Keras preset"):  # and not the cached result
        run(*in_folder, cache=True)
    transformer._compiled_network.cache_clear()
    transformer._features.clear()
    with pytest.raises(Mistake, match="not those of revision"):
        api.predict(done.folder, "pictures")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(Mistake, match=r"has no model\.safetensors"):
        run(*in_folder)


@pytest.mark.parametrize(
    ("experiment", "expected"),
    [
        (FEATURES.replace("pictures", "iris"), "needs images"),
        (FEATURES.replace("- split", "- scale"), "needs images"),
        (LAYER.replace("[Pre", "[Rescaling: 1/255, Pre"), "scales their pixels itself"),
    ],
    ids=["a table", "after scale", "after Rescaling"],
)
def test_it_takes_only_the_pixels_themselves(experiment, expected, assay, write):
    assert expected in " ".join(assay("check", write("a.yaml", experiment)).err.split())


def test_the_layer_is_frozen_unless_it_is_trainable(weights):
    stack = Stack((8, 8, 1))
    stack.extend([{"Pretrained": {"name": RESNET, "size": 32}}])
    assert stack.shape == (512,) and not stack.model().trainable_weights


def test_the_layer_is_fine_tuned_saved_and_exported(weights, run):
    done = run(LAYER.replace("size: 32", "size: 32, trainable: true"))
    ours = api.load(done.folder).model.estimator.network().get_layer("Pretrained_1").layers[-2]
    changed = {
        one.name
        for one, other in zip(backbone_of(weights.folder).weights, ours.weights, strict=True)
        if not np.array_equal(one, other)
    }
    assert changed == {"kernel"}  # and no batch normalisation
    assert weights.revision in done.file("run.json").read_text("utf-8")
    source = api.export(done, "script.py").read_text("utf-8")
    assert "pretrained_network(" in source and weights.revision in source
    assert "import assay" not in source


@pytest.mark.parametrize(
    "entry",
    [
        {"module": "keras_hub.src.tokenizers.tokenizer", "class_name": "Tokenizer"},
        {"module": "keras.layers", "class_name": "Dense", "registered_name": "keras_hub>Tokenizer"},
    ],
)
def test_a_saved_network_may_hold_only_the_backbones_of_keras_hub(entry):
    with pytest.raises(Mistake, match="Tokenizer, which could load"):
        saving._checked(entry)
