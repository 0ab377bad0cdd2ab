"""The named data sets of images: digits, the Olivetti faces and CIFAR-10."""

from typing import Any

import numpy as np

from assay import locations
from assay.data.dataset import Dataset
from assay.data.readers import images
from assay.errors import Mistake, blaming


def digits(entry: dict[str, Any]) -> Dataset:
    rows = np.loadtxt(locations.scikit_learn_file("digits.csv.gz"), delimiter=",", dtype=np.uint8)
    return images.from_arrays(rows[:, :-1].reshape(-1, 8, 8), rows[:, -1], entry["target"])


def olivetti_faces(entry: dict[str, Any]) -> Dataset:
    from sklearn.datasets import fetch_olivetti_faces

    try:
        faces = fetch_olivetti_faces(data_home=locations.downloads())
    except OSError as error:
        raise Mistake(_by_hand(entry, error)) from error
    return images.from_arrays(faces.images, faces.target, entry["target"])


def cifar10(entry: dict[str, Any]) -> Dataset:
    from assay.networks.backend import load_keras

    with blaming("CIFAR-10 comes through Keras"):
        keras = load_keras()
    try:
        (train, train_labels), (test, test_labels) = keras.datasets.cifar10.load_data()
    except Exception as error:  # Keras raises a bare Exception when a download fails
        raise Mistake(_by_hand(entry, error)) from error
    labels = np.array(entry["classes"])[np.concatenate([train_labels, test_labels]).ravel()]
    return images.from_arrays(np.concatenate([train, test]), labels, entry["target"], len(train))


def _by_hand(entry: dict[str, Any], error: Exception) -> str:
    return (
        f"Could not download {entry['address']} ({str(error)[:200]}). "
        f"{entry['by_hand']} Or give a folder of images or an .npz file as the data."
    )
