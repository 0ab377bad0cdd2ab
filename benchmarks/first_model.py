"""`new`, `run` and `predict` against AutoGluon, on two sets of ten real tables."""

import os
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from timing import ASSAY, heading, row, timed

ADULT = """age workclass weight education years marital occupation relationship race sex gain loss
    hours country income"""
CITIES = ["Sydney", "Perth", "Darwin", "Hobart", "Cairns", "Canberra"]
Tables = Iterator[tuple[str, pd.DataFrame, str, str]]  # name, rows, target and what it holds


def tuned_on(data: Path) -> Tables:
    """Leaks and duplicates are removed, for both sides."""

    def wild(name: str, **options: object) -> pd.DataFrame:
        return pd.read_csv(data / "wild" / name, **options)

    yield "titanic", wild("titanic.csv"), "Survived", "classes"
    yield "telco", wild("Telco-Customer-Churn.csv"), "Churn", "classes"
    yield "wine", wild("winequality-red.csv", sep=";").drop_duplicates(), "quality", "numbers"
    yield "ames", wild("AmesHousing.txt", sep="\t"), "SalePrice", "numbers"
    yield "bank", wild("bank.csv", sep=None, engine="python"), "y", "classes"
    yield "bikes", wild("bikeshare.csv").drop(columns=["casual", "registered"]), "count", "numbers"
    adult = wild("adult-train.csv.gz", names=ADULT.split(), skipinitialspace=True)
    yield "adult", adult.sample(12_000, random_state=0), "income", "classes"
    fuel = pd.read_csv(data / "FuelConsumption.csv").filter(regex="^(?!FUELCONSUMPTION)")
    yield "fuel", fuel, "CO2EMISSIONS", "numbers"
    air = wild("AirQualityUCI.csv", sep=";", decimal=",", na_values=["-200", "-200,0"])
    air = air.dropna(subset="NO2(GT)").dropna(axis=1, how="all").drop(columns="NOx(GT)")
    yield "air", air, "NO2(GT)", "numbers"
    weather = pd.read_csv(data / "weatherAUS.csv.zip").drop(columns="RISK_MM")
    weather = weather[weather["Location"].isin(CITIES)].sample(5000, random_state=0)
    yield "cities", weather, "Location", "classes"


def not_tuned_on(data: Path) -> Tables:
    """Most come with scikit-learn or statsmodels."""
    for name, holds in {
        "breast_cancer": "classes",
        "digits": "classes",
        "diabetes": "numbers",
    }.items():
        yield name, getattr(datasets, f"load_{name}")(as_frame=True).frame, "target", holds

    def bundled(name: str) -> pd.DataFrame:
        return import_module(f"statsmodels.datasets.{name}").load_pandas().data

    yield "votes", bundled("anes96").astype({"vote": int}), "vote", "classes"
    yield "visits", bundled("randhie").drop_duplicates(), "mdvis", "numbers"
    yield "marriages", bundled("fair").drop_duplicates(), "rate_marriage", "numbers"
    yield "schools", bundled("star98").drop(columns="NBELOW"), "NABOVE", "numbers"
    travel = bundled("modechoice").drop(columns="individual").astype({"choice": int})
    yield "travel", travel, "choice", "classes"
    yield "mpg", pd.read_csv(data / "auto-mpg.csv", na_values="?"), "mpg", "numbers"
    cars = pd.read_csv(data / "wild" / "automobile.csv", na_values="?")
    yield "cars", cars.dropna(subset="price"), "price", "numbers"


def error(file: str, true: pd.Series, holds: str) -> float:
    """RMSE for numbers, 1 − AUC for two classes, and log loss for more."""
    said = pd.read_csv(file)
    if holds == "numbers":
        return root_mean_squared_error(true, said["prediction"])
    classes = np.unique(true)
    chances = said[[f"probability_{one}" for one in classes]].to_numpy()
    if len(classes) == 2:
        return 1 - roc_auc_score(true == classes[1], chances[:, 1])
    return log_loss(true, chances / chances.sum(axis=1, keepdims=True))


def first_model(
    tables: Callable[[Path], Tables], rival_command: Callable[[str, str], list[object]]
) -> None:
    """Each side learns from three quarters of a table, and predicts the rest."""
    errors, speeds = [], []
    heading("table", "training rows", "AutoGluon", "assay", "ratio", "our error over its")
    for name, rows, target, holds in tables(Path(os.environ["ASSAY_DATA"])):
        rows = rows.sample(frac=1, random_state=0)
        new, train = rows[: len(rows) // 4], rows[len(rows) // 4 :]
        train.to_csv("train.csv", index=False)
        new.drop(columns=target).to_csv("new.csv", index=False)
        rival = f"automl.py train.csv {target} {holds} new.csv theirs.csv"
        theirs = timed(rival_command(rival, "AutoGluon")).seconds
        commands = [
            ["new", name, "--data", "train.csv", "--target", target],
            ["run", name, "--no-cache"],
            ["predict", name, "new.csv", "-o", "ours.csv"],
        ]
        ours = sum(timed([ASSAY, *words]).seconds for words in commands)
        errors.append(
            error("ours.csv", new[target], holds) / error("theirs.csv", new[target], holds)
        )
        speeds.append(theirs / ours)
        cells = f"{theirs:.3g} s", f"{ours:.3g} s", f"{speeds[-1]:.3g}×", f"{errors[-1]:.3f}"
        row(name, f"{len(train):,}", *cells)
    speed, share = geometric_mean(speeds), geometric_mean(errors)
    row(
        "geometric mean",
        *("", "", ""),
        f"**{speed:.3g}×** (goal 2×{', missed' if speed < 2 else ''})",
        f"**{share:.3f}** (goal 0.98{', missed' if share > 0.98 else ''})",
    )
