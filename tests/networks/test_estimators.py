import os
import pickle
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone, is_classifier

from assay import progress
from assay.engine import checkpoints, parallel
from assay.errors import Mistake
from assay.networks import backend, batches, optimizers
from assay.networks.estimators import KerasClassifier, KerasRegressor
from assay.networks.layers import Stack

pytest.importorskip("tensorflow", reason="needs the extra `tensorflow`")
training = pytest.importorskip("assay.networks.training")
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 4))
Y = np.where(X[:, 0] + X[:, 1] > 0, "up", "down")
IMAGES = RANDOM.integers(256, size=(24, 8, 8, 3), dtype=np.uint8)
DENSE = [{"Dense": {"units": 8, "activation": "relu"}}, {"Dropout": {"rate": 0.2}}]


def network(**options):
    quick = {"layers": DENSE, "optimizer": {"Adam": {"learning_rate": 0.03}}, "epochs": 4}
    return KerasClassifier(**quick | options, random_state=0)


def test_the_same_numbers_again_after_another_network_and_after_pickling():
    first = network().fit(X, Y)
    KerasRegressor(epochs=1, random_state=5).fit(X, X[:, 0])
    again = pickle.loads(pickle.dumps(clone(first).fit(X, Y)))
    assert np.array_equal(first.predict_proba(X), again.predict_proba(X))
    assert np.array_equal(first.predict_proba(X[:1]), first.predict_proba(X)[:1])
    assert is_classifier(first) and first.score(X, Y) > 0.85


def test_the_best_epoch_is_kept_though_patience_never_runs_out(monkeypatch):
    after_one = network(epochs=1).fit(X, Y)
    monkeypatch.setattr(
        training.Training, "_validate", lambda one: {"validation_loss": one.batches.epoch}
    )
    after_three = network(epochs=3, patience=5).fit(X, Y)
    assert (after_three.best_epoch_, len(after_three.history_["loss"])) == (1, 3)
    saved = pickle.loads(pickle.dumps(after_three))
    assert np.array_equal(saved.predict_proba(X), after_one.predict_proba(X))
    assert len(network(epochs=9, patience=2).fit(X, Y).history_["loss"]) == 3


class Watcher(progress.Listener):
    """Keeps what the progress bar says, and presses Ctrl-C at the start of some text."""

    def __init__(self, stop_at="never"):
        self.stop_at, self.details, self.cores = stop_at, [], set()

    def advance(self, label, done, total, detail=""):
        if detail.startswith(self.stop_at):
            raise KeyboardInterrupt
        self.details.append(detail)
        if hasattr(os, "sched_getaffinity"):
            self.cores.add(len(os.sched_getaffinity(0)))


@pytest.mark.parametrize("use_ema", [False, True])
def test_training_goes_on_from_its_last_finished_epoch(monkeypatch, tmp_path, use_ema):
    settings = network(
        layers=["Normalization", {"ConvBlock": 2}, "Flatten", *DENSE],
        optimizer={"Adam": {"learning_rate": 0.03, "use_ema": use_ema}},
        batch_size=8,
        flip=True,
        shift=1,
    )
    y, folder = np.arange(24) % 2, tmp_path / "kept"
    whole = clone(settings).fit(IMAGES, y)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    stopping = progress.listening(Watcher(stop_at="epoch 3"))
    with pytest.raises(KeyboardInterrupt), checkpoints.kept_in(folder), stopping:
        clone(settings).fit(IMAGES, y)
    with checkpoints.kept_in(folder), progress.listening(watcher := Watcher()):
        resumed = clone(settings).fit(IMAGES, y)
    assert watcher.details[0].startswith("epoch 3") and resumed.history_ == whole.history_
    assert np.array_equal(resumed.predict_proba(IMAGES), whole.predict_proba(IMAGES))


def test_fused_batch_normalization_learns_what_keras_s_own_does():
    from assay.networks.fused import FusedBatchNormalization

    keras, images, learned = backend.load_keras(), IMAGES[:2, :2, :2] / 255, []
    for layer in FusedBatchNormalization, keras.layers.BatchNormalization:
        model = keras.Sequential([keras.Input((2, 2, 3)), layer(momentum=0.5)])
        model.compile(keras.optimizers.SGD(0.5), "mse")
        model.train_on_batch(images, images**2)
        learned.append(np.array(model.get_weights()))
    assert learned[0] == approx(learned[1], abs=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can keep a process to some cores")
def test_a_network_keeps_to_its_jobs_and_gives_the_same_numbers():
    cores, histories = os.sched_getaffinity(0), []
    for jobs in None, 1:
        with parallel.using(jobs), progress.listening(watcher := Watcher()):
            histories.append(network(epochs=1).fit(X, Y).history_)
    assert watcher.cores == {1} and os.sched_getaffinity(0) == cores
    assert histories[0] == histories[1]


def test_a_target_in_the_millions_needs_no_scaling():
    y = 3e6 + 1e6 * X[:, 0]
    fitted = KerasRegressor(optimizer={"Adam": {"learning_rate": 0.02}}, random_state=0).fit(X, y)
    assert fitted.score(X, y) > 0.95


def test_a_loss_that_is_no_number_stops_with_its_likely_cause():
    settings = KerasRegressor(layers=DENSE, optimizer={"SGD": {"learning_rate": 10}})
    with pytest.raises(Mistake, match=r"stopped being a number .* add `scale`"):
        settings.fit(X * 1e4, X[:, 0])


def test_every_class_is_among_the_validation_rows_of_sorted_data():
    classes = np.repeat([0, 1, 2], [50, 30, 3])
    is_validation = batches.validation_mask(classes, 0.1, seed=0)
    assert np.bincount(classes[is_validation]).tolist() == [5, 3, 1]


def test_images_are_mirrored_as_numpy_does_it():
    assert np.array_equal(batches.mirrored(IMAGES[:, :6]), np.flip(IMAGES[:, :6], axis=2))


def test_a_gpus_way_of_training_shows_progress_and_stops_at_a_bad_loss(monkeypatch):
    """Keras then calls back from other threads, and takes many batches at a time."""
    usual = network(batch_size=4).fit(X, Y).predict_proba(X)
    monkeypatch.setattr(backend, "gpu", lambda: ("made up", 7))
    details = []
    heard_by = SimpleNamespace(advance=lambda *bar: details.extend(bar[3:]))
    with progress.listening(heard_by):
        assert network(batch_size=4).fit(X, Y).predict_proba(X) == approx(usual, abs=1e-5)
    assert details[-1].startswith("epoch 4 of 4")
    with pytest.raises(Mistake, match="stopped being a number"):
        KerasRegressor(layers=DENSE, optimizer={"SGD": {"learning_rate": 10}}).fit(X * 1e4, X[:, 0])


def test_images_are_shifted_every_way_with_reflected_edges():
    image = IMAGES[0, :6]
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)], "reflect")
    expected = {padded[top:, left:][:6, :8].tobytes() for top, left in np.ndindex(3, 3)}
    shifted = batches.shifted(np.array([image] * 100), 1, np.random.default_rng(0))
    assert {one.tobytes() for one in shifted} == expected


def test_each_image_is_mirrored_in_every_other_epoch():
    positions = np.arange(24)
    rows = batches.Rows(IMAGES, positions, np.ones(24), np.ones(24))
    source, seen = training.Batches(rows, positions, network(flip=True)), []
    for epoch in 1, 2:
        source.start(epoch)
        images, y, _ = source[0]
        seen.append(images[np.argsort(y)])
    assert np.array_equal(seen[0], seen[1][:, :, ::-1])
    assert 0 < (seen[0] == IMAGES).all(axis=(1, 2, 3)).sum() < 24


def test_given_validation_rows_are_the_ones_that_are_scored():
    opposite = np.where(Y == "up", "down", "up")
    fitted = network(epochs=1).fit(X[:90], Y[:90], X_val=X[90:], y_val=opposite[90:])
    assert fitted.validation_rows_ == 30
    assert fitted.history_["validation_accuracy"] == [fitted.score(X[90:], opposite[90:])]


@pytest.mark.parametrize(("weights", "share"), [("balanced", 0.5), ({"rare": 12}, 0.75)])
def test_with_nothing_to_learn_from_class_weights_set_the_probabilities(weights, share):
    y, nothing = np.repeat(["common", "rare"], [80, 20]), np.zeros((100, 1))
    options = {"layers": [], "optimizer": {"SGD": 1}, "batch_size": 100, "epochs": 30}
    fitted = network(**options, class_weight=weights).fit(nothing, y)
    assert fitted.predict_proba(nothing)[0, 1] == approx(share, abs=1e-3)


def test_with_nothing_to_learn_from_a_network_predicts_the_weighted_mean():
    y, nothing = np.repeat([0, 1], [80, 20]), np.zeros((100, 1))
    weights = 1000 + 11_000 * y  # the ones have three quarters of the weight
    options = {"layers": [], "batch_size": 100, "epochs": 30, "validation": 0.5}
    classifier = network(**options, optimizer={"SGD": 1}).fit(nothing, y, weights)
    assert classifier.predict_proba(nothing)[0, 1] == approx(0.75, abs=1e-3)
    assert classifier.history_["validation_accuracy"][-1] == approx(0.75)
    regressor = KerasRegressor(**options, optimizer={"SGD": 0.5})
    regressor.fit(nothing, y, weights, X_val=nothing, y_val=y, sample_weight_val=weights)
    assert regressor.predict(nothing)[0] == approx(0.75, abs=1e-3)


def test_a_loss_for_another_task_is_a_mistake():
    for estimator in KerasClassifier(loss="binary_crossentropy"), KerasRegressor(loss="hinge"):
        with pytest.raises(Mistake, match="does not suit"):
            estimator.fit(X, X[:, 0] > 0)


def test_a_sparse_loss_is_the_same_loss():
    sparse = network(loss="sparse_categorical_crossentropy", epochs=1).fit(X, Y)
    assert sparse.history_["loss"] == pytest.approx(network(epochs=1).fit(X, Y).history_["loss"])


def test_a_weight_for_no_class_is_a_mistake():
    with pytest.raises(Mistake, match=r"no class 'upp'\. Did you mean 'up'"):
        network(class_weight={"upp": 2}).fit(X, Y)


def test_a_fraction_is_a_number_and_a_plain_value_is_the_first_option():
    stack = Stack((4,))
    stack.extend([{"Rescaling": {"scale": "1./255"}}, {"Dense": 3}, {"Dropout": 0.5}])
    _, rescaling, dense, dropout = stack.model().layers
    assert (rescaling.scale, dense.units, dropout.rate) == (1 / 255, 3, 0.5)


def test_the_time_left_goes_by_the_pace_since_the_first_look(monkeypatch):
    times = iter([100, 110, 400, 1290])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(times)))
    clock = progress.Clock()
    told = [clock.left(done, 14) for done in (2, 2.01, 5, 13.9)]
    assert told == ["", "3.3 h", "15 min", "10 s"]


def test_batches_that_go_together_teach_what_they_would_one_by_one(monkeypatch):
    together = network(epochs=2, batch_size=3).fit(X, Y)
    monkeypatch.setattr(training, "VALUES_PER_EXECUTION", 1)
    apart = network(epochs=2, batch_size=3).fit(X, Y)
    assert together.history_ == apart.history_
    assert np.array_equal(together.predict_proba(X), apart.predict_proba(X))


def test_the_time_left_is_shown_within_an_epoch(monkeypatch):
    monkeypatch.setattr(training, "VALUES_PER_EXECUTION", 1)
    with progress.listening(watcher := Watcher()):
        network(epochs=1).fit(X, Y)
    assert re.fullmatch(r"epoch 1 of 1, loss [\d.]+, about \d+ s left", watcher.details[1])


def test_one_cycle_climbs_to_its_peak_and_falls():
    rates = [float(optimizers.one_cycle(10, peak=0.9)(step)) for step in range(10)]
    assert rates == approx([0.45, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1])


def test_muon_evens_out_singular_values_and_keeps_their_directions():
    left, _, right = np.linalg.svd(RANDOM.normal(size=(9, 3)), full_matrices=False)
    matrix = (left * [1, 0.3, 0.1] @ right).astype(np.float32)
    evened = left.T @ np.asarray(optimizers.orthogonalised(matrix)) @ right.T
    assert evened == approx(np.diag(evened.diagonal()), abs=1e-4)
    assert evened.diagonal() == approx(1, abs=0.35)
