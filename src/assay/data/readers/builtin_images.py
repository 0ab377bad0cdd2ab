"""scikit-learn's data sets of images: digits and the Olivetti faces."""

from typing import Any

import numpy as np

from assay import locations
from assay.data.dataset import Dataset
from assay.data.readers import images
from assay.errors import Mistake


def digits(entry: dict[str, Any]) -> Dataset:
    rows = np.loadtxt(locations.scikit_learn_file("digits.csv.gz"), delimiter=",", dtype=np.uint8)
    return images.from_arrays(rows[:, :-1].reshape(-1, 8, 8), rows[:, -1], entry["target"])


def olivetti_faces(entry: dict[str, Any]) -> Dataset:
    from sklearn.datasets import fetch_olivetti_faces

    try:
        faces = fetch_olivetti_faces(data_home=locations.downloads())
    except OSError as error:
        raise download_failed(entry, error) from error
    return images.from_arrays(faces.images, faces.target, entry["target"])


def download_failed(entry: dict[str, Any], error: Exception) -> Mistake:
    return Mistake(
        f"Could not download {entry['address']} ({str(error)[:200]}). "
        f"{entry['by_hand']} Or give a folder of images or an .npz file as the data."
    )
