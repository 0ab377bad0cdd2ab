import pickle
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone, is_classifier

from assay import progress
from assay.engine import checkpoints
from assay.errors import Mistake
from assay.networks import backend, batches, optimizers, passes, training
from assay.networks.estimators import KerasClassifier, KerasRegressor
from assay.networks.layers import Stack
from assay.networks.training import Fitting

pytest.importorskip("tensorflow", reason="needs the extra `tensorflow`")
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
    monkeypatch.setattr(Fitting, "_validate", lambda _, epoch: {"validation_loss": epoch})
    after_three = network(epochs=3, patience=5).fit(X, Y)
    assert (after_three.best_epoch_, len(after_three.history_["loss"])) == (1, 3)
    saved = pickle.loads(pickle.dumps(after_three))
    assert np.array_equal(saved.predict_proba(X), after_one.predict_proba(X))
    assert len(network(epochs=9, patience=2).fit(X, Y).history_["loss"]) == 3


def test_training_goes_on_from_its_last_finished_epoch(monkeypatch, tmp_path):
    whole, trained, train = network().fit(X, Y), [], Fitting._train

    def stop_once(fitting, epoch):
        trained.append(epoch)
        if trained == [1, 2, 3]:
            raise KeyboardInterrupt
        return train(fitting, epoch)

    monkeypatch.setattr(Fitting, "_train", stop_once)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt), checkpoints.kept_in(tmp_path / "kept"):
        network().fit(X, Y)
    with checkpoints.kept_in(tmp_path / "kept"):
        resumed = network().fit(X, Y)
    assert (trained, resumed.history_) == ([1, 2, 3, 3, 4], whole.history_)
    assert np.array_equal(resumed.predict_proba(X), whole.predict_proba(X))


def test_a_step_is_the_one_that_keras_takes():
    keras = backend.load_keras()
    layers = [{"ConvBlock": {"filters": 4}}, "Flatten"]
    settings = network(layers=layers, optimizer="sgd", validation=0)
    settings.classes_, codes = np.arange(2), np.arange(24) % 2
    fitting = Fitting(settings, IMAGES, codes)
    fitting.network.set_weights(fitting.learning.get_weights())
    fitting.network.compile(keras.optimizers.SGD(), "categorical_crossentropy")
    answers = np.eye(2, dtype=np.float32)[codes]
    expected = fitting.network.train_on_batch(IMAGES.astype(np.float32), answers)
    assert "BatchNormalization" in passes.quicker_layers()
    assert fitting._train(1)["loss"] == approx(expected, rel=1e-4)
    for ours, theirs in zip(
        *(one.get_weights() for one in (fitting.learning, fitting.network)), strict=True
    ):
        assert ours == approx(theirs, rel=1e-3, abs=1e-5)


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
    learn, held = batches.hold_out(classes, 0.1, seed=0)
    assert np.bincount(classes[held]).tolist() == [5, 3, 1]
    assert sorted([*learn, *held]) == list(range(83))


def test_augmented_images_are_mirrored_and_shifted_with_reflected_edges():
    (first,), (second,) = (batches.orders(np.arange(24), 24, 24, 2, 0, epoch) for epoch in (1, 2))
    assert (first[1, np.argsort(first[0])] != second[1, np.argsort(second[0])]).all()
    assert set(first[2:].flat) == {-2, -1, 0, 1, 2}
    images = IMAGES[:, :6].astype(np.float32)
    seen = np.asarray(batches.augmented(images, first, flip=True))
    for image, found, (_, mirrored, down, across) in zip(images, seen, first.T, strict=True):
        padded = np.pad(image[:, ::-1] if mirrored else image, [(2, 2), (2, 2), (0, 0)], "reflect")
        assert np.array_equal(found, padded[2 + down :, 2 + across :][:6, :8])


def test_rows_kept_on_the_device_train_as_those_sent_batch_by_batch(monkeypatch):
    settings = network(layers=["Normalization", "Flatten"], flip=True, shift=1, batch_size=8)
    codes, python_state = np.arange(24) % 2, random.getstate()
    sent = clone(settings).fit(IMAGES, codes)
    monkeypatch.setattr(backend, "device", lambda: "GPU")  # with its repeatable kernels, too
    assert clone(settings).fit(IMAGES, codes).history_["loss"] == approx(
        sent.history_["loss"], 1e-4
    )
    assert random.getstate() == python_state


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
    monkeypatch.setattr(training, "VALUES_AT_A_TIME", 1)
    apart = network(epochs=2, batch_size=3).fit(X, Y)
    assert together.history_ == apart.history_
    assert np.array_equal(together.predict_proba(X), apart.predict_proba(X))


def test_the_time_left_is_shown_within_an_epoch(monkeypatch):
    monkeypatch.setattr(training, "VALUES_AT_A_TIME", 1)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_LOOKS", 0)
    details, heard_by = [], progress.Listener()
    heard_by.advance = lambda label, done, total, detail="": details.append(detail)
    with progress.listening(heard_by):
        network(epochs=1).fit(X, Y)
    assert re.fullmatch(r"epoch 1 of 1, loss [\d.]+, about \d+ s left", details[1])


def test_one_cycle_climbs_to_its_peak_and_falls():
    rates = [float(optimizers.one_cycle(10, peak=0.9)(step)) for step in range(10)]
    assert rates == approx([0.45, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1])


def test_muon_evens_out_singular_values_and_keeps_their_directions():
    left, _, right = np.linalg.svd(RANDOM.normal(size=(9, 3)), full_matrices=False)
    matrix = (left * [1, 0.3, 0.1] @ right).astype(np.float32)
    evened = left.T @ np.asarray(optimizers.orthogonalised(matrix)) @ right.T
    assert evened == approx(np.diag(evened.diagonal()), abs=1e-4)
    assert evened.diagonal() == approx(1, abs=0.35)
