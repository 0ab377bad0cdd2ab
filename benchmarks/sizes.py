"""Time each interface, each shipped experiment, and inputs ten times the usual size."""

import shutil
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import workspace
from timing import ASSAY, Timing, heading, row, timed

from assay import locations
from assay.data.tables import read_table

ROOT = Path(__file__).resolve().parents[1]
READ = "import pandas; rows = pandas.read_csv('{}')"
LOOK = f"""
{READ}
numbers = rows.select_dtypes('number')
rows.describe(include='all'), numbers.skew(), numbers.kurt(), numbers.corr()
"""
BOOST = f"""
{READ}
from sklearn.ensemble import HistGradientBoostingClassifier as Boosting
from sklearn.model_selection import train_test_split
x, y = rows.select_dtypes('number'), rows['RainTomorrow']
x, x_test, y, y_test = train_test_split(x, y, test_size=0.2)
Boosting().fit(x, y).score(x_test, y_test)
"""
RAIN = """
target: RainTomorrow
steps: [keep: {kind: number}, split, fit: {model: HistGradientBoostingClassifier}, evaluate]
"""


def measured(*command: object) -> Timing:
    return timed(list(command), watch_every=0.1)


def run(words: str) -> Timing:
    return measured(ASSAY, "run", *words.split(), "--no-cache")


def interfaces() -> None:
    heading("experiment", "`make run`", "`assay run`", "Python")
    for name in "kmeans_iris", "auto_mpg_eda", "classifiers_wine", "cnn_digits":
        commands = [
            ["make", "-s", "-C", ROOT, "run", f"EXP={name}"],
            [ASSAY, "run", name],
            [sys.executable, "-c", f"import assay; assay.run('{name}')"],
        ]
        rounds = [[_from_scratch(command) for command in commands] for _ in range(3)]
        row(f"`{name}`", *(f"{median(times):.3g} s" for times in zip(*rounds, strict=True)))


def _from_scratch(command: list[object]) -> float:
    shutil.rmtree("cache", ignore_errors=True)
    done = timed(command)
    if command[0] == "make":  # which writes into the project's own outputs
        shutil.rmtree(ROOT / done.last_line)
    return done.seconds


def experiments() -> None:
    heading("experiment", "cost")
    for file in sorted(locations.EXPERIMENTS.glob("*.yaml")):
        if "cifar10" not in file.stem:
            data = " data=olivetti_faces.npz" * file.stem.startswith("faces")
            row(f"`{file.stem}`", run(file.stem + data).cost)


def reading() -> None:
    def seconds(read: Callable[[Path], object], file: str) -> str:
        return f"{median(timeit.repeat(lambda: read(Path(file)), number=1, repeat=9)):.2g} s"

    heading("reading", "pandas", "pandas on one core", "assay")
    for file in "weatherAUS.csv.zip", "weatherAUS.csv":
        readers = pd.read_csv, partial(pd.read_csv, low_memory=False), read_table
        row(f"`{file}`", *(seconds(read, file) for read in readers))


def tables() -> None:
    weather, random = (
        pd.read_csv("weatherAUS.csv").drop(columns="RISK_MM"),
        np.random.default_rng(0),
    )
    weather.to_csv("142,193.csv", index=False)
    longer = pd.concat([weather] * 10)
    longer["MinTemp"] += random.normal(size=len(longer)).round(2)  # or each row would be a repeat
    longer.to_csv("1,421,930.csv", index=False)
    wide = pd.DataFrame(random.normal(size=(10_000, 500)).round(3)).add_prefix("x")
    wide.rename(columns={"x0": "MaxTemp"}).to_csv("wide.csv", index=False)
    Path("rain.yaml").write_text(RAIN)

    heading("job", "the bare library calls, without plots", "assay")
    for file, size in [
        ("142,193.csv", "142,193 rows"),
        ("1,421,930.csv", "1,421,930 rows"),
        ("wide.csv", "10,000 rows × 500 columns"),
    ]:
        bare = measured(sys.executable, "-c", LOOK.format(file))
        row(
            f"`auto_mpg_eda`, {size}",
            bare.cost,
            run(f"auto_mpg_eda data={file} target=MaxTemp").cost,
        )
        if file != "wide.csv":
            bare, done = (
                measured(sys.executable, "-c", BOOST.format(file)),
                run(f"rain.yaml data={file}"),
            )
            row(f"gradient boosting and `evaluate`, {size}", bare.cost, done.cost)
            predicting = measured(ASSAY, "predict", done.last_line, file, "-o", "predicted.csv")
            copying = measured(
                sys.executable, "-c", READ.format(file) + "; rows.to_csv('copy.csv')"
            )
            row(f"`predict`, {size}", f"{copying.cost} to read and write", predicting.cost)


def runs() -> None:
    heading("job", "cost")
    seeds = ",".join(map(str, range(50)))
    sweep = run(
        f"kmeans_iris choose_k.enabled=false sweep.cluster.k=[2,3,4,5] sweep.seed=[{seeds}]"
    )
    row("a sweep of 200", sweep.cost)
    variants = sorted(Path(sweep.last_line).glob("[0-9]*/"))
    for number in range(1000):
        shutil.copytree(variants[number % 200], f"past/kmeans_iris/2020-01-01T00-00-00_{number}")
    timed([ASSAY, "run", "kmeans_iris"])
    for job, words in {
        "`runs`, of 1,000": ["runs"],
        "`runs` with a condition, of 1,000": ["runs", "cluster.k=3"],
        "a cached run beside 1,000": ["run", "kmeans_iris"],
        "`compare`, two of 1,000": ["compare"],
        "`compare`, forty": ["compare", *variants[::5]],
    }.items():
        row(job, measured(ASSAY, *words, "--out", "past").cost)
    row("`verify`, forty", measured(ASSAY, "verify", *variants[::5]).cost)
    row("`check`", measured(ASSAY, "check", "tuning_grid").cost)
    row(
        "`new`, 142,193 rows",
        measured(ASSAY, "new", "rain", "--data", "weatherAUS.csv", "--target", "RainTomorrow").cost,
    )


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (interfaces, experiments, reading, tables, runs)}
    with workspace.entered(__doc__, jobs) as names:
        for name in names:
            jobs[name]()
