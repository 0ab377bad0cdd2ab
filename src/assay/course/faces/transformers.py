"""Finding faces and describing images, through scikit-image. Images come as rows of pixels."""

import hashlib
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import Interval
from assay.arrays import Array
from assay.extras import require

WINDOW = 24  # the side, in pixels, of the faces that the cascade was trained on
_COUNT = Interval(Integral, 1, None, closed="left")
_found: dict[tuple[Any, ...], Array] = {}  # every fold would search the same images again


@cache
def _cascade() -> Any:
    from skimage import data, feature

    return feature.Cascade(data.lbp_frontal_face_cascade_filename())  # it ships in the package


def _grey(image: Array) -> Array:
    from skimage.color import rgb2gray

    return rgb2gray(image[..., :3] / 255) if image.shape[2] >= 3 else image[..., 0] / 255


def find_faces(image: Array, smallest: float, votes: int) -> Array:
    """`search_faces`, remembered."""
    key = (hashlib.sha256(image.tobytes()).digest(), image.shape, smallest, votes)
    if key not in _found:
        _found[key] = search_faces(image, smallest, votes)
    return _found[key]


def search_faces(image: Array, smallest: float, votes: int) -> Array:
    """The top, left, bottom and right of each face, the largest first: (faces, 4)."""
    side = min(image.shape[:2])
    if side < WINDOW:
        return np.empty((0, 4), int)
    # The window must hold the whole head, so a face that fills the image needs a margin.
    margin = side // 4
    least = max(WINDOW, round(smallest * side))
    padded = np.pad(_grey(image), margin, mode="edge")
    found = _cascade().detect_multi_scale(
        padded, 1.2, 1, (least, least), (min(padded.shape),) * 2, votes
    )
    boxes: list[Array] = []
    for face in sorted(found, key=lambda face: -face["height"]):
        corner = np.array([face["r"], face["c"]])
        size = face["height"]  # the window is square
        middle = corner + size / 2  # the cascade may find one face again, inside its first box
        if not any((box[:2] < middle).all() and (middle < box[2:]).all() for box in boxes):
            boxes.append(np.concatenate([corner, corner + size]))
    inside = (np.array(boxes, int).reshape(-1, 4) - margin).clip(0, image.shape[:2] * 2)
    return inside[(inside[:, 2:] > inside[:, :2]).all(axis=1)]


class _EachImage(TransformerMixin, BaseEstimator):
    """Works on one image at a time, and so learns nothing from the others."""

    shape: Any
    learns_nothing = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        if len(self.shape) != 3:
            raise ValueError(f"shape should be [height, width, channels], but it is {self.shape}.")
        validate_data(self, X)[0].reshape(self.shape)
        return self

    def transform(self, X: Any) -> Array:
        require("skimage", type(self).__name__)
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False)
        return np.array([self.of_image(row.reshape(self.shape)).ravel() for row in rows])

    def of_image(self, image: Array) -> Array:
        raise NotImplementedError


@dataclass(repr=False, eq=False)
class FaceCropper(_EachImage):
    """Stretches each image's largest face to fill the image. One without a face stays whole.

    Args:
        shape: The height, width and channels of an image.
        smallest: The smallest face to look for, as a share of the image's shorter side.
        votes: How many overlapping windows must see a face.
    """

    shape: Any
    smallest: float = 0.15
    votes: int = 4

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "shape": ["array-like"],
        "smallest": [Interval(Real, 0, 1, closed="neither")],
        "votes": [_COUNT],
    }

    def of_image(self, image: Array) -> Array:
        from skimage.transform import resize

        boxes = find_faces(image, self.smallest, self.votes)
        if not len(boxes):
            return image
        top, left, bottom, right = boxes[0]
        face = resize(image[top:bottom, left:right], image.shape, preserve_range=True)
        return face.round().astype(image.dtype)


@dataclass(repr=False, eq=False)
class HOGFeatures(_EachImage):
    """Histograms of oriented gradients: how much edge each cell of an image has at each angle.

    Args:
        shape: The height, width and channels of an image.
        orientations: The number of angles.
        cell: The side of a cell, in pixels.
        block: The side, in cells, of the overlapping blocks whose contrast is normalised.
    """

    shape: Any
    orientations: int = 9
    cell: int = 8
    block: int = 2

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "shape": ["array-like"],
        "orientations": [_COUNT],
        "cell": [_COUNT],
        "block": [_COUNT],
    }

    def of_image(self, image: Array) -> Array:
        return self._hog(image, visualize=False).astype(np.float32)

    def picture(self, image: Array) -> Array:
        """The edges that each cell counted, drawn as short strokes."""
        return np.sqrt(self._hog(image, visualize=True)[1])  # the root shows faint edges too

    def _hog(self, image: Array, *, visualize: bool) -> Any:
        from skimage.feature import hog

        cell = np.minimum(self.cell, image.shape[:2])
        block = np.minimum(self.block, np.array(image.shape[:2]) // cell)
        return hog(_grey(image), self.orientations, tuple(cell), tuple(block), visualize=visualize)
