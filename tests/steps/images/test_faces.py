import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

skimage = pytest.importorskip("skimage")


@pytest.fixture
def olivetti(shared):
    return shared("olivetti_faces.npz")


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(name)


@pytest.fixture
def people():
    """A folder of three made-up people, each a pattern under noise, and the images in its order."""
    random, images = np.random.default_rng(0), []
    for name in ("ann", "bo", "cy"):
        pattern = random.integers(100, 156, (32, 32))
        for number in range(6):
            images.append((pattern + random.integers(-90, 90, (32, 32))).astype(np.uint8))
            save(f"people/{name}/{number}.png", images[-1])
    return np.array(images)


@pytest.fixture
def photographs():
    """The astronaut in four places in the frame, and a wall in which there is no face."""
    for number, (top, left) in enumerate([(0, 60), (30, 140), (10, 20), (40, 100)]):
        save(f"photos/eileen/{number}.png", skimage.data.astronaut()[top:, left:][:280:2, :280:2])
        save(f"photos/wall/{number}.png", skimage.data.brick()[top:, left:][:140, :140])


def test_sixty_eigenfaces_and_a_linear_svm_get_about_98_percent(run, olivetti):
    metrics = run("faces_eigenfaces", f"data={olivetti}").metrics["cross_validate"]
    assert metrics["accuracy"] == pytest.approx(0.98, abs=0.01)


def test_identification_is_the_nearest_neighbour_cross_validated(run, olivetti):
    done = run(f"""
        data: {olivetti}
        steps: [reduce: {{model: {{PCA: {{n_components: 20}}}}}}, identify_faces]
    """)
    x, y = np.load(olivetti)["x"].reshape(400, -1), np.load(olivetti)["y"]
    pipeline = make_pipeline(PCA(20, random_state=0), KNeighborsClassifier(1, metric="cosine"))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = cross_val_score(pipeline, x, y, cv=folds).mean()
    assert done.metrics["identify_faces"]["accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize("experiment", ["faces_identify", "faces_hog"])
def test_the_shipped_experiments_know_most_faces(run, olivetti, experiment):
    metrics = run(experiment, f"data={olivetti}").metrics
    assert metrics["identify_faces"]["accuracy"] > 0.9
    assert metrics["verify_faces"]["equal_error_rate"] < 0.05


def test_most_of_olivettis_faces_are_detected(run, olivetti):
    metrics = run("faces_detect", f"data={olivetti}").metrics["detect_faces"]
    assert metrics["faces"] == 40 - metrics["images_without"] >= 30


def test_ranks_and_error_rates_on_a_folder(run, people):
    done = run("""
        data: people
        steps:
          - identify_faces: {folds: leave_one_out, distance: euclidean}
          - verify_faces: {folds: leave_one_out, distance: euclidean}
    """)
    pixels, own = people.reshape(18, -1), np.repeat(np.eye(3, dtype=bool), 6, axis=0)
    to_people = (cdist(pixels, pixels) + np.diag([np.inf] * 18)).reshape(18, 3, 6).min(axis=2)
    matches = done.tables["identify_faces/matches"].sort_values("image")
    ranked = np.array(["ann", "bo", "cy"])[to_people.argsort(axis=1)]
    assert matches[["match 1", "match 2", "match 3"]].to_numpy().tolist() == ranked.tolist()
    assert matches["distance 1"].tolist() == pytest.approx(to_people.min(axis=1))
    first = own[np.arange(18), to_people.argmin(axis=1)].mean()
    assert done.metrics["identify_faces"]["within_rank"]["1"] == pytest.approx(first)
    metrics, truth, closeness = done.metrics["verify_faces"], own.ravel(), -to_people.ravel()
    assert (metrics["genuine"], metrics["impostor"]) == (18, 36)
    assert metrics["roc_auc"] == pytest.approx(roc_auc_score(truth, closeness))
    accepts, hits, _ = roc_curve(truth, closeness, drop_intermediate=False)
    assert 0 < metrics["equal_error_rate"] == pytest.approx(np.maximum(accepts, 1 - hits).min())


def test_the_test_images_change_nothing_but_evaluate(run, people):
    experiment = """
        data: people
        steps:
          - split: {test: 0.3}
          - hog
          - reduce
          - identify_faces: {folds: 2}
          - verify_faces: {folds: 2}
          - evaluate
    """
    before = run(experiment)
    files = sorted(Path("people").glob("*/*.png"))
    for row in before.tables["evaluate/predictions"]["row"]:
        save(files[row - 1], np.eye(32) * (100 + row))
    after = run(experiment)
    for name in ("reduce", "identify_faces", "verify_faces"):
        assert after.metrics[name] == before.metrics[name]


def test_one_image_of_a_person_is_no_probe_and_copies_are_pointed_out(run, people):
    save("people/di/0.png", people[0])
    done = run("data: people\nsteps: [identify_faces: {folds: leave_one_out}]")
    metrics = done.metrics["identify_faces"]
    assert (metrics["probes"], metrics["people"]) == (18, 4)
    assert any("For 2 of 19 probes" in caution for caution in done.cautions)


def test_blank_images_are_not_recognised(run):
    blank = np.ones((8, 8, 8)) * 2 ** np.arange(8)[:, None, None]  # all alike, by cosine
    np.savez("blank.npz", x=blank.astype(np.uint8), y=np.arange(8) % 2)
    folds = "identify_faces.folds=2", "verify_faces.folds=2"
    metrics = run("data: blank.npz\nsteps: [identify_faces, verify_faces]", *folds).metrics
    assert metrics["identify_faces"]["accuracy"] == 0
    assert metrics["verify_faces"]["equal_error_rate"] == 0.5


def test_detection_in_a_folder(run, photographs):
    done = run("data: photos\nsteps: [detect_faces]")
    assert done.tables["detect_faces/counts"]["faces"].tolist() == [1] * 4 + [0] * 4
    boxes = done.tables["detect_faces/faces"]
    # In the whole photograph, her nose is 120 pixels down and 224 across.
    assert ((boxes["top"] + boxes["bottom"]) + [0, 30, 10, 40]).between(105, 135).all()
    assert ((boxes["left"] + boxes["right"]) + [60, 140, 20, 100]).between(210, 238).all()


def test_the_saved_model_crops_and_describes_new_photographs(run, photographs):
    done = run("data: photos\nsteps: [crop_faces, hog: {cell: 20}, identify_faces: {folds: 2}]")
    assert any("No face was found in 4 of 8 images" in caution for caution in done.cautions)
    new = skimage.data.astronaut()[20:300:2, 0:280:2]
    assert done.model.predict(new.reshape(1, -1)).tolist() == ["eileen"]


@pytest.mark.parametrize(
    ("data", "steps", "told"),
    [
        ("iris", "[identify_faces]", "needs images"),
        ("people", "[reduce, hog]", "Move hog before it"),
        ("people", "[hog: {cell: 20}]", "A block is 40 pixels wide"),
        ("people", "[crop_faces, detect_faces]", "must come before crop_faces"),
        ("people", "[verify_faces: {folds: 7}]", "'ann' has 6 rows"),
        ("digits", "[detect_faces]", "no face under 24 pixels"),
        ("many.npz", "[identify_faces]", "at most 10,000"),
    ],
)
def test_mistakes(mistakes, people, data, steps, told):
    many = np.random.default_rng(0).integers(0, 256, (10_001, 2, 2), np.uint8)
    np.savez("many.npz", x=many, y=np.arange(10_001) % 2)
    assert told in mistakes(f"data: {data}\nsteps: {steps}")


@pytest.mark.parametrize("name", ["detect_faces", "crop_faces", "hog"])
def test_check_says_what_to_install(assay, write, people, monkeypatch, name):
    monkeypatch.setitem(sys.modules, "skimage", None)
    monkeypatch.setattr(sys, "prefix", ".")  # not the checkout's own, which would be given it
    checked = assay("check", write("faces.yaml", f"data: people\nsteps: [{name}]"))
    assert checked.status == 2
    assert "pip install scikit-image" in " ".join(checked.err.split())
