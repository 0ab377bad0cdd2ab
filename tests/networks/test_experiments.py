import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.signal import correlate2d

import assay as api
from assay.comparing.sweeps import running
from assay.networks.backend import load_keras
from assay.networks.estimators import KerasClassifier

pytest.importorskip("tensorflow", reason="needs the extra `tensorflow`")
HEAD = "data: digits\nsteps:\n  - fit:\n      model:\n        KerasClassifier:\n          layers:\n"


@pytest.fixture
def noise():
    """Images of CIFAR-10's shape, with a split of their own."""
    x, y = np.random.default_rng(0).integers(256, size=(60, 32, 32, 3)), np.arange(60) % 10
    np.savez("noise.npz", x_train=x[:40], y_train=y[:40], x_test=x[40:], y_test=y[40:])
    return "data=noise.npz"


def test_the_classroom_network(run, noise):
    done = run("cnn_cifar10", noise, "fit.model.epochs=2")
    assert done.metrics["fit"]["parameters"] == 225_610
    assert len(done.tables["evaluate/predictions"]) == 20
    assert {"fit/layers", "fit/history", "evaluate/by_class"} <= done.tables.keys()
    pictures = {"show_images/samples", "fit/loss", "fit/accuracy", "evaluate/confusion"}
    assert pictures | {"evaluate/images", "evaluate/mistakes"} <= done.figures.keys()
    assert done.record["device"].startswith(("CPU", "GPU"))


def test_cifar10_from_keras_keeps_its_split_and_gets_its_class_names(run, monkeypatch):
    images, codes = np.zeros((30, 32, 32, 3), np.uint8), np.arange(30, dtype=np.uint8)[:, None] % 10
    sides = (images[:20], codes[:20]), (images[20:], codes[20:])
    monkeypatch.setattr(load_keras().datasets.cifar10, "load_data", lambda: sides)
    tested = run("cnn_cifar10", "fit.model=DummyClassifier").tables["evaluate/predictions"]
    assert tested["true"].tolist()[::9] == ["airplane", "truck"] and len(tested) == 10


def test_the_best_network_predicts_alike_for_an_image_and_its_mirror(run, noise):
    network = run("cnn_cifar10_best", noise, "fit.model.epochs=1").model.estimator
    images = np.load("noise.npz")["x_test"].astype(np.uint8)
    assert network.predict_proba(images) == approx(network.predict_proba(images[:, :, ::-1]))


def test_the_fast_network_beats_the_classroom_one_on_cifar_10(run, shared):
    with tarfile.open(shared("cifar10-jpeg.tar.gz")) as archive:
        archive.extractall("cifar", filter="data")
    assert run("cnn_cifar10_fast", "data=cifar").metrics["evaluate"]["accuracy"] > 0.635


def test_digits_in_a_new_process_without_noise(run, python):
    done = run("cnn_inside")
    assert done.metrics["evaluate"]["accuracy"] > 0.95
    assert done.metrics["classify_picture"]["likeliest"] == {"three.png": 3}
    assert sum(name.startswith("inside_network/") for name in done.figures) == 2
    again = python("-m", "assay", "run", "cnn_digits", "--quiet", "--jobs", 1)
    assert (again.status, again.err) == (0, "")
    metrics = json.loads((again.folder / "metrics.json").read_text())
    assert metrics == {step: done.metrics[step] for step in metrics}

    from sklearn.datasets import load_digits

    np.savez("digits.npz", x=load_digits().images.astype(np.uint8))
    assert python("-m", "assay", "predict", done.folder, "digits.npz", "-o", "said.csv").status == 0
    tested = done.tables["evaluate/predictions"]
    said = pd.read_csv("said.csv").iloc[tested["row"] - 1]
    assert said["probability_3"].tolist() == approx(tested["probability_3"].tolist(), rel=1e-9)


def test_networks_on_tables(run):
    assert run("network_classes").metrics["evaluate"]["accuracy"] > 0.93
    assert run("network_numbers").metrics["evaluate"]["r2"] > 0.83


def test_dropout_and_weight_decay_hold_the_validation_loss_down(run):
    plain, *others = (
        one.tables["fit/history"].iloc[-1] for one in run("network_regularisation").runs
    )
    assert plain["loss"] < 0.05
    assert all(other["validation_loss"] < 0.7 * plain["validation_loss"] for other in others)


def test_augmentation_makes_the_training_images_harder_to_learn_by_heart(run):
    plain, shifted = (one.tables["fit/history"]["loss"] for one in run("cnn_augmentation").runs)
    assert shifted.tail(10).mean() > 2 * plain.tail(10).mean()


def test_a_network_is_tuned_like_any_model(run):
    done = run("""
        data: iris
        steps:
          - tune:
              model: {KerasClassifier: {epochs: 10, optimizer: {Adam: {learning_rate: 1}}}}
              grid: {model.optimizer.learning_rate: [1e-6, 0.02]}
              folds: 2
        """)
    assert done.metrics["tune"]["best"] == {"model.optimizer.learning_rate": 0.02}
    assert api.predict(done, pd.DataFrame([[5, 3.4, 1.4, 0.2]], columns=done.model.columns))[
        "prediction"
    ].tolist() == ["setosa"]


def test_after_a_split_by_group_the_validation_rows_are_whole_groups(run):
    """Each person has a class by chance, and rows that give the person away."""
    random, person = np.random.default_rng(0), np.repeat(np.arange(100), 5)
    table = pd.DataFrame(random.normal(size=(100, 12))[person]).add_prefix("x")
    table.assign(person=person, y=random.choice(["a", "b"], 100)[person]).to_csv(
        "people.csv", index=False
    )
    done = run("""
        data: people.csv
        target: y
        steps:
          - split: {group: person}
          - fit:
              model:
                KerasClassifier:
                  {optimizer: {Adam: 0.03}, epochs: 10, validation: 0.3, class_weight: {a: 2}}
        """)
    last = done.tables["fit/history"].iloc[-1]
    assert last["accuracy"] > 0.95 and last["validation_accuracy"] < 0.75


def test_a_kernel_then_relu_then_pooling(run):
    image = np.random.default_rng(0).integers(256, size=(1, 6, 6))
    np.savez("one.npz", x=image)
    response = correlate2d(image[0], [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], "valid")
    expected = response.clip(0).reshape(2, 2, 2, 2).max(axis=(1, 3))
    found = run("cnn_kernels", "data=one.npz").tables["convolve/sobel_x"]
    assert found.to_numpy().tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("layers", "told"),
    [
        (["Conv2D: {filters: 2, kernel_size: 5}"] * 2, "a.yaml:8: Conv2D cannot take an image"),
        (["Flatten", "MaxPooling2D"], "a.yaml:8: MaxPooling2D needs an image"),
        (["Conv2D: {filters: 2, kernel_size: 3}"], "End them with Flatten"),
        (["Dense: {unit: 3}"], "a.yaml:7: Dense has no option 'unit'. Did you mean 'units'?"),
        (["Flatten", "Dense: {units: 3, activation: rleu}"], "Did you mean 'relu'?"),
        (["Flatten", "Dense: {units: 99999999}"], "over the limit"),
        (["Rescaling: {scale: 1/0}"], "a.yaml:7: 1/0 divides by zero"),
        (["Rescaling: {scale: half}"], "a.yaml:7: scale should be a number"),
        (["Flatten", "Dense"], "missing 1 required positional argument: 'units'"),
        (["Flatten", "Dropout: 5"], "a.yaml:8: Dropout"),
        (["Lambda: os.getcwd"], "a.yaml:7: Lambda is not allowed"),
        (["Lambda: {function: os.getcwd}"], "a.yaml:7: Lambda is not allowed"),
        (["TFSMLayer: {filepath: here}"], "TFSMLayer is not allowed"),
        (["TimeDistributed: {layer: {Lambda: {function: x}}}"], "Lambda is not allowed"),
    ],
)
def test_a_network_that_cannot_work_is_told_by_its_line(assay, write, layers, told):
    file = write("a.yaml", HEAD + "".join(f"            - {layer}\n" for layer in layers))
    finished = assay("check", file)
    assert finished.status == 2 and told in finished.err
    assert not Path("outputs").exists()


def test_regularizers_schedules_and_residual_blocks_reach_keras(run):
    done = run("""
        data: iris
        steps:
          - fit:
              model:
                KerasClassifier:
                  layers:
                    - Residual: {layers: [Dense: {units: 6, kernel_regularizer: {L2: {l2: 100}}}]}
                  optimizer:
                    SGD:
                      learning_rate: {CosineDecay: {initial_learning_rate: 1e-6, decay_steps: 9}}
                  epochs: 1
        """)
    assert done.metrics["fit"]["parameters"] == 2 * (4 * 6 + 6) + 6 * 3 + 3
    assert done.tables["fit/history"]["loss"][0] > 100


def test_a_pair_in_round_brackets_is_told_its_form(mistakes):
    layers = [{"MaxPooling2D": {"pool_size": "(2, 2)"}}, "Flatten"]
    steps = [{"fit": {"model": {"KerasClassifier": {"layers": layers}}}}]
    assert "as in pool_size: [3, 3]" in mistakes({"data": "digits", "steps": steps})


def test_a_sweep_trains_one_network_at_a_time_in_this_process(run, monkeypatch):
    monkeypatch.setattr(running, "SECONDS_WORTH_WORKERS", 0)
    monkeypatch.setattr(running.painter, "start", lambda *_: running.painter.here)
    trained, fit = [], KerasClassifier.fit

    def record_seed(network, X, y):
        trained.append(network.random_state)
        return fit(network, X, y)

    monkeypatch.setattr(KerasClassifier, "fit", record_seed)
    model = {"KerasClassifier": {"layers": [], "epochs": 1}}
    run(
        {"data": "iris", "steps": [{"fit": {"model": model}}], "sweep": {"seed": [1, 2, 3]}}, jobs=2
    )
    assert trained == [1, 2, 3]
