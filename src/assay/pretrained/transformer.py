"""A published network's features as a scikit-learn transformer, computed once for each image."""

import hashlib
import threading
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from assay._compat import Interval
from assay.arrays import Array
from assay.engine import checkpoints, environment
from assay.engine.cache import Cache, key
from assay.errors import Mistake
from assay.models.traits import Traits
from assay.pretrained.weights import locate, require_libraries
from assay.progress import Clock, listener

TRAITS = {"Pretrained": Traits(runs_alone=True, takes_image_shape=True)}
_features: dict[str, dict[bytes, Array]] = {}  # by network, and then by the image's hash
_ONE_THREAD_AT_A_TIME = threading.Lock()  # loading Keras is not thread-safe


@dataclass(repr=False, eq=False)
class Pretrained(TransformerMixin, BaseEstimator):
    """The features that a published image network computes. It learns nothing from your images.

    Args:
        name: The network's name on the Hugging Face hub, or a folder that holds its files.
        revision: A commit on the hub. By default, the one that was downloaded.
        size: The side, in pixels, that images are stretched to. Smaller is quicker.
        shape: The height, width and channels of an image. It follows from the data.
    """

    name: str
    revision: str | None = None
    size: int = 224
    shape: Any = None

    learns_nothing = True
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "name": [str],
        "revision": [str, None],
        "size": [Interval(Integral, 32, 1024, closed="both")],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        weights = locate(self.name, self.revision)
        weights.record()
        self.name_, self.revision_, _ = weights
        return self

    def transform(self, X: Any) -> Array:
        """From rows of pixels to features, of shape (n_images, n_features)."""
        images = np.reshape(X, (len(X), *self.shape))
        if images.dtype != np.uint8:
            raise Mistake("Pretrained needs the pixels themselves, so put it first.")
        settings = (self.name_, self.revision_, self.size, self.shape[2])
        entry = key(environment.digest(), settings, list(self.shape))
        cache = Cache(enabled=bool(checkpoints.folder()))
        if entry not in _features:
            _features[entry] = cache.get(entry) or {}
        known = _features[entry]
        clock = Clock()
        hashes = [hashlib.sha256(image.tobytes()).digest() for image in images]
        new = {digest: row for row, digest in enumerate(hashes) if digest not in known}
        try:
            # One at a time, so that an image gets the same digits alone as among others.
            for done, (digest, row) in enumerate(new.items(), 1):
                with _ONE_THREAD_AT_A_TIME:
                    known[digest] = _features_of(images[row], *settings)
                left = clock.left(done, len(new))
                listener().advance("features", done, len(new), left and f"about {left} left")
        finally:  # an interrupted run keeps what it has computed
            if new:
                listener().advance("features", 1, 1)
                cache.put(entry, known)
        return np.array([known[digest] for digest in hashes])

    def problems(self, shape: Any) -> list[Any]:
        """`check` needs no weights, but says if the libraries are missing."""
        if shape:
            require_libraries()
        return []


def _features_of(image: Array, name: str, revision: str, size: int, channels: int) -> Array:
    network = _compiled_network(name, revision, size, channels)
    from keras import ops

    resized = ops.image.resize(np.float32(image[None]), (size, size), "bicubic")
    return network.predict_on_batch(resized)[0]


@lru_cache(maxsize=1)
def _compiled_network(name: str, revision: str, size: int, channels: int) -> Any:
    """For images that are resized already, so that XLA can compile it, which saves a third."""
    network = locate(name, revision, download=True).network((size, size, channels), size=size)
    network.compile(jit_compile=True)
    return network
