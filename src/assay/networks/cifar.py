"""The CIFAR-10 data set, which Keras downloads."""

from typing import Any

import numpy as np

from assay.data.dataset import Dataset
from assay.data.readers import images
from assay.data.readers.builtin_images import download_failed
from assay.networks.backend import load_keras


def cifar10(entry: dict[str, Any]) -> Dataset:
    keras = load_keras()
    try:
        (X_train, y_train), (X_test, y_test) = keras.datasets.cifar10.load_data()
    except Exception as error:  # Keras raises a bare Exception when a download fails
        raise download_failed(entry, error) from error
    labels = np.array(entry["classes"])[np.r_[y_train, y_test].ravel()]
    return images.from_arrays(np.r_[X_train, X_test], labels, entry["target"], len(X_train))
