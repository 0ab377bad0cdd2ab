import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import check_estimator

from assay.course.faces.matching import equal_error, error_rates, match_fold
from assay.course.faces.transformers import FaceCropper, HOGFeatures, find_faces

skimage = pytest.importorskip("skimage")
SEEDS = st.integers(0, 10_000)


@pytest.mark.parametrize("kind", [FaceCropper, HOGFeatures])
def test_it_is_an_ordinary_transformer(kind):
    results = check_estimator(kind((1, -1, 1)), on_skip=None, on_fail=None)
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []


def test_hog_is_scikit_images_on_the_image_as_it_was_before_flattening():
    image = skimage.data.astronaut()[40:200:4, 150:342:4]
    expected = skimage.feature.hog(skimage.color.rgb2gray(image), 9, (8, 8), (2, 2))
    features = HOGFeatures(image.shape).fit_transform(image.reshape(1, -1))
    assert features[0] == pytest.approx(expected, abs=1e-6)


def test_the_box_holds_the_face_that_the_cascade_finds_when_called_directly():
    image = skimage.data.astronaut()
    cascade = skimage.feature.Cascade(skimage.data.lbp_frontal_face_cascade_filename())
    (face,) = cascade.detect_multi_scale(image, 1.2, 1, (77, 77), (512, 512))
    (box,) = find_faces(image, 0.15, 4)
    middle = [face["r"] + face["height"] / 2, face["c"] + face["width"] / 2]
    assert (box[:2] + box[2:]) / 2 == pytest.approx(middle, abs=4)


@given(SEEDS, st.sampled_from(["cosine", "euclidean"]))
def test_each_person_is_as_near_as_their_nearest_image(seed, metric):
    random = np.random.default_rng(seed)
    probes, gallery, owners = random.random((4, 3)), random.random((9, 3)), random.choice(4, 9)
    X, fold = np.vstack([gallery, probes]), (np.arange(9), np.arange(9, 13))
    distances, where = match_fold([], metric, X, owners, fold)
    every = cdist(probes, gallery, metric)
    for person in owners:
        expected = every[:, owners == person].min(axis=1)
        assert distances[person].tolist() == pytest.approx(expected, abs=1e-7)
        assert (every[range(4), where[person]] == expected).all()


@pytest.mark.parametrize(
    ("genuine", "impostor", "rate"),
    [([1, 2], [3, 4], 0), ([3, 4], [1, 2], 1), ([1, 1], [1, 1, 1], 0.5), ([1, 3], [2, 4], 0.5)],
)
def test_equal_error_rates_worked_by_hand(genuine, impostor, rate):
    assert equal_error(*error_rates(np.array(genuine), np.array(impostor)))[0] == rate


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=12).map(np.array)] * 2)
def test_the_equal_error_rate_lies_between_the_two_errors_at_its_threshold(genuine, impostor):
    rate, threshold = equal_error(*error_rates(genuine, impostor))
    errors = sorted([np.mean(impostor <= threshold), np.mean(genuine > threshold)])
    assert errors[0] - 1e-12 <= rate <= errors[1] + 1e-12
