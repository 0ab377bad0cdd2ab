"""Data that scikit-learn and Keras supply: their copies, their downloads and their generators."""

import inspect
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from assay import locations
from assay.data import catalogue, limits
from assay.data.dataset import Dataset, Kind
from assay.data.readers import images
from assay.data.readers.tables import with_kinds
from assay.errors import Mistake, blaming, suggest

MAX_GENERATED_VALUES = 200_000_000


def from_library(name: str, *, kinds: dict[str, Kind] | None = None) -> Dataset:
    entry = catalogue.entries()[name]
    if "scikit_learn_file" in entry:
        return with_kinds(_read_copy(entry), kinds)
    if name == "diabetes":
        from sklearn.datasets import load_diabetes

        frame = load_diabetes(as_frame=True, scaled=False).frame
        return with_kinds(frame.rename(columns={"target": entry["target"]}), kinds)
    return {"digits": _digits, "olivetti_faces": _olivetti_faces, "cifar10": _cifar10}[name](entry)


def _copy(file: str) -> Path:
    # Read where it lies: importing scikit-learn would cost an exploration a second.
    spec = find_spec("sklearn")
    assert spec and spec.origin
    return Path(spec.origin).parent / "datasets" / "data" / file


def _read_copy(entry: dict[str, Any]) -> pd.DataFrame:
    names = [*entry["columns"], entry["target"]]
    table = pd.read_csv(_copy(entry["scikit_learn_file"]), skiprows=1, names=names)
    table[entry["target"]] = table[entry["target"]].map(dict(enumerate(entry["classes"])))
    return table


def _digits(entry: dict[str, Any]) -> Dataset:
    rows = np.loadtxt(_copy("digits.csv.gz"), delimiter=",", dtype=np.uint8)
    return images.from_arrays(rows[:, :-1].reshape(-1, 8, 8), rows[:, -1], entry["target"])


def _olivetti_faces(entry: dict[str, Any]) -> Dataset:
    from sklearn.datasets import fetch_olivetti_faces

    try:
        faces = fetch_olivetti_faces(data_home=locations.downloads())
    except OSError as error:
        raise Mistake(_by_hand(entry, error)) from error
    return images.from_arrays(faces.images, faces.target, entry["target"])


def _cifar10(entry: dict[str, Any]) -> Dataset:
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


def generate(call: tuple[str, Any, int], *, kinds: dict[str, Kind] | None = None) -> Dataset:
    """Columns x1, x2, … and the target y from one of scikit-learn's `make_…` functions."""
    from sklearn import datasets

    name, options, seed = call
    generators = [other for other in datasets.__all__ if other.startswith("make_")]
    if name not in generators:
        raise Mistake(f"There is no generator {name!r}. {suggest(name, generators)}", at=(name,))
    if not isinstance(options, dict):
        raise Mistake(f"The options of {name} need names, as in {{n_samples: 100}}.", at=(name,))
    generator = getattr(datasets, name)
    known = inspect.signature(generator).parameters
    for option in options.keys() - known.keys():
        message = f"{name} has no option {option!r}. {suggest(option, known)}"
        raise Mistake(message, at=(name, option))
    with blaming(name, name):
        _refuse_too_large(generator, options)
        made = generator(**{"random_state": seed} | options)
    if np.ndim(made[1]) != 1:
        raise Mistake(f"{name} does not make rows with one target.", at=(name,))
    table = pd.DataFrame(made[0]).rename(columns=lambda index: f"x{index + 1}")
    return with_kinds(table.assign(y=made[1]), kinds, target="y")


def _refuse_too_large(generator: Any, options: dict[str, Any]) -> None:
    """By the largest array that it would make, with its own defaults for what is not written."""
    try:
        features, target = generator(n_samples=30, random_state=0)
    except (TypeError, ValueError):
        target = None
    if np.ndim(target) != 1:
        raise ValueError("it does not make rows with one target.")
    parameters = inspect.signature(generator).parameters
    values = {option: parameter.default for option, parameter in parameters.items()} | options
    counts = {option: value for option, value in values.items() if isinstance(value, int)}
    rows = int(np.sum(values["n_samples"], dtype=float))
    columns = max(counts.get("n_features", features.shape[1]), counts.get("n_targets", 1))
    if isinstance(centers := values.get("centers"), list):
        columns = np.shape(centers)[-1]
    clusters = counts.get("n_classes", 1) * counts.get("n_clusters_per_class", 1)
    others = [counts.get(option, 1) for option in ("centers", "n_informative", "n_targets")]
    if max(rows, clusters, *others) * columns > MAX_GENERATED_VALUES:
        raise ValueError(f"that is over the limit of {MAX_GENERATED_VALUES:,} values.")
    limits.refuse_too_many(rows, columns, cell_bytes=24)  # it is shuffled, and copied into a table
