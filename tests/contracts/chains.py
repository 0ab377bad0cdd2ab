"""Random experiments, drawn from the steps' own signatures, so that a new step needs no listing."""

import random
import tempfile
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import numpy as np
import pandas as pd

import assay as api
from assay.config import variants
from assay.config.planning import Job
from assay.engine import options, registry
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake
from assay.index import modules
from assay.models import options as model_options
from assay.signatures import REQUIRED, parameters

ROWS, TEST_ROWS = 60, 15
NUMBERS, WORDS = ["a", "b", "count"], ["colour", "shop"]
SPLIT_BY_TIME = {"split": {"test": TEST_ROWS / ROWS, "time": "day"}}
SPLIT_BY_GROUP = {"split": {"test": TEST_ROWS / ROWS, "group": "batch"}}
_FOLDER = tempfile.TemporaryDirectory()
_MODELS = {
    "kind": ["DecisionTreeClassifier", "LogisticRegression", "GaussianNB", "PerceptronRule"],
    "price": ["DecisionTreeRegressor", "LinearRegression", "Ridge", "KNeighborsRegressor"],
}
_LAYERS = [{"Conv2D": {"filters": 2, "kernel_size": 3}}, "Flatten"]
_NETWORK = {"KerasClassifier": {"layers": _LAYERS, "epochs": 1}}
_BY_TYPE = [
    (options.NumberColumn, NUMBERS),
    (options.Feature, NUMBERS + WORDS),
    (options.Column, [*NUMBERS, *WORDS, "day"]),
    (model_options.Clusterer, ["KMeans", "GaussianMixture", "AgglomerativeClustering", "DBSCAN"]),
    (
        model_options.Transformer,
        ["PCA", "PolynomialFeatures", "KBinsDiscretizer", "QuantileTransformer"],
    ),
    (model_options.Detector, ["IsolationForest", "LocalOutlierFactor", "OneClassSVM"]),
    (bool, [True, False]),
    (int, [1, 2, 3]),
    (float, [0.25, 0.5]),
]
# Options whose type does not say what they should hold.
_BY_NAME = {
    "where": ["a > -1", "colour != 'red'", "not missing(b)"],
    "grid": [{"model.max_depth": [1, 2]}, {"model.fit_intercept": [True, False]}],
    "derive.columns": [{"ratio": "a / b"}, {"a": "log(a)"}, {"high": "count > 3"}],
    "map.values": [{"red": "green"}, {1: None}, {"red": 1, "green": 2, "blue": 3}],
    "join.on": ["shop"],
    "neuron.weights": [{"a": 0.5, "b": -1}],
    "predict_values.rows": [[{"a": 0.5, "b": 1, "count": 2, "colour": "red", "shop": "s1"}]],
    "plot.x": ["a", "colour", "day", "count"],
    "plot.y": ["b", "shop"],
    "plot.hue": ["colour", "b", "cluster", "prediction"],
    "sample.rows": [50, 0.8],
}


def table(seed=0):
    """Every kind of column; `kind` and `price` both follow from `a`."""
    draw = np.random.default_rng(seed)
    a = draw.normal(size=ROWS)
    columns = {
        "day": pd.date_range("2020-01-01", periods=ROWS),
        "a": a,
        "b": draw.uniform(1, 9, ROWS),
        "count": draw.integers(0, 8, ROWS),
        "colour": draw.choice(["red", "green", "blue"], ROWS),
        "shop": [f"s{number % 6}" for number in range(ROWS)],
        "batch": np.repeat([0, 1, 3, 2], TEST_ROWS),  # under seed 0, batch 2 is held out
        "kind": np.where(a + draw.normal(0, 0.7, ROWS) > 0.3, "yes", "no"),
        "price": 50 + 9 * a + draw.normal(0, 5, ROWS),
    }
    return pd.DataFrame(columns)


def images(test_seed=0):
    """Three kinds of picture, with a split of their own."""
    y, sides = np.arange(18) % 3, {}
    for side, seed in {"train": 9, "test": test_seed}.items():
        noise = np.random.default_rng(seed).integers(0, 100, (len(y), 32, 32))
        sides |= {f"x_{side}": (noise + 60 * y[:, None, None]).astype(np.uint8), f"y_{side}": y}
    np.savez(file := Path(_FOLDER.name, f"images{test_seed}.npz"), **sides)
    return {"data": str(file)}


def saved(rows, target):
    """The top of an experiment on these rows."""
    rows = rows.drop(columns=_MODELS.keys() - {target})
    file = Path(_FOLDER.name, f"{pd.util.hash_pandas_object(rows).sum()}.csv")
    rows.to_csv(file, index=False)
    return {"data": str(file), "target": target}


def _drawn(annotation, draw, target):
    """A value of this type, or None if the type does not say enough."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if annotation == model_options.Predictor:
        return draw.choice(_MODELS[target]) if target else _NETWORK
    if annotation == options.Data:
        shops = {"shop": [f"s{number}" for number in range(5)], "size": [3, 1, 4, 1, 5]}
        return {"columns": shops} if target else images()["data"]
    if known := next((values for kind, values in _BY_TYPE if annotation == kind), None):
        return draw.choice(known)
    if origin is Literal:
        return draw.choice(inner)
    if origin is Annotated:
        return _drawn(inner[0], draw, target)
    if origin in (Union, UnionType):
        return _drawn(draw.choice([one for one in inner if one is not NoneType]), draw, target)
    if origin is list and (items := [_drawn(inner[0], draw, target) for _ in range(2)])[0]:
        return items[: 1 + (items[0] != items[1])]
    return None


def call(name, draw, target, optional=0.25):
    """The step with its required options, and this share of the others."""
    written = {}
    for option, parameter in parameters(registry.get(name).function).items():
        if parameter.default is REQUIRED or draw.random() < optional:
            typed = _BY_NAME.get(f"{name}.{option}") or _BY_NAME.get(option)
            value = draw.choice(typed) if typed else _drawn(parameter.annotation, draw, target)
            if value is not None:
                written[option] = value
    return {name: written}


def objection(experiment):
    """What `assay check` says against it, if anything."""
    nothing = Cache(enabled=False)
    try:
        Job(variants.resolve(experiment, []).variants[0][1], Inputs(nothing)).plan(nothing)
    except Mistake as mistake:
        return str(mistake)
    return None


def run(experiment):
    return api.run(experiment, cache=False, jobs=1)


@cache
def example(name, with_a_model=False):
    """A short experiment with a split that passes `check`, and where in it the step stands."""
    draw, step = random.Random(name), registry.get(name)
    for attempt in range(300):
        target = None if "images" in step.needs else draw.choice(list(_MODELS))
        own = call(name, draw, target, optional=min(attempt / 40, 0.4))
        if with_a_model and not own[name].keys() & {"model", "models"}:
            continue
        # Some steps refuse a split by time.
        split, key = (SPLIT_BY_TIME, "day") if attempt < 40 else (SPLIT_BY_GROUP, "batch")
        before = [{"keep": {"columns": [*NUMBERS, key]}}] if target and attempt % 2 else []
        before += [split] if target and step.role != "split" else []
        if "model" in step.needs:
            before.append(call("fit", draw, target, optional=0))
        if "clusters" in step.needs:
            before.append({"cluster": {"k": 2}})
        steps = [own, *before] if step.role in ("rows", "columns") else [*before, own]
        if name == "refit":
            steps.insert(-1, {"evaluate": {}})
        experiment = (saved(table(), target) if target else images()) | {"steps": steps}
        if (last := objection(experiment)) is None:
            return experiment
    raise AssertionError(f"No call of {name} passes `check`; add its options to _BY_NAME. {last}")


def chain(top, draw, length):
    """Steps at random, each kept if `check` takes it, but for a last one now and then."""
    names = [name for name in modules("STEPS") if "images" not in registry.get(name).needs]
    by_role = [
        [name for name in names if registry.get(name).role in roles]
        for roles in (("rows", "columns"), ("split",), ("recipe",), ("fit", "look"))
    ]
    steps = []
    for stage, wanted in zip(by_role, (draw.randint(0, 2), 1, 1, length), strict=True):
        if stage is by_role[2]:
            mending = [{"drop": {"name": "undated", "columns": "day"}}, "impute", "encode"]
            steps += [one for one in mending if not objection(top | {"steps": [*steps, one]})]
        for attempt in range(4 * wanted):
            added = call(draw.choice(stage), draw, top["target"])
            next(iter(added.values()))["name"] = f"step{len(steps)}"
            is_last = stage is by_role[3] and attempt == 0 and draw.random() < 0.1
            if is_last or not objection(top | {"steps": [*steps, added]}):
                steps.append(added)
                if (wanted := wanted - 1) == 0 or is_last:
                    break
    return top | {"steps": steps}
