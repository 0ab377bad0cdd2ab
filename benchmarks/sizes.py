"""Time each interface, each shipped experiment, and inputs ten times the usual size."""

import os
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
from timing import ASSAY, Timing, heading, in_turn, row, timed

from assay import locations
from assay.data.readers.tables import read_table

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
y = rows.pop('RainTomorrow')
x = rows.astype(dict.fromkeys(rows.select_dtypes('str'), 'category'))
x, x_test, y, y_test = train_test_split(x, y, test_size=0.2)
model = Boosting().fit(x, y)
model.score(x_test, y_test)
import joblib; joblib.dump(model, 'bare.joblib')
"""
EXPLAIN = f"""
{BOOST}
from sklearn.inspection import permutation_importance
permutation_importance(model, x_test[:25_000], y_test[:25_000], n_repeats=3)
"""
PREDICT = f"""
{READ}
import joblib
x = rows.astype(dict.fromkeys(rows.select_dtypes('str'), 'category')).drop(columns='RainTomorrow')
probabilities = joblib.load('bare.joblib').predict_proba(x)
rows.assign(no=probabilities[:, 0], yes=probabilities[:, 1]).to_csv('bare.csv')
"""
SHAPE = f"""
{READ}
rows.assign(span=rows.MaxTemp - rows.MinTemp).query('span > 5').groupby('Location').mean(True)
"""
SHAPING = """
steps:
  - derive: {columns: {span: MaxTemp - MinTemp}}
  - filter: {where: span > 5}
  - aggregate: {by: Location}
"""
PYTHON_PREDICT = "import assay; assay.predict('{}', '{}')"
RAIN = """
target: RainTomorrow
steps:
  - split
  - fit: {model: HistGradientBoostingClassifier}
  - explain: {enabled: false}
  - evaluate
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
            data = " data=olivetti_faces.npz" if file.stem.startswith("faces") else ""
            row(f"`{file.stem}`", run(file.stem + data).cost)


def reading() -> None:
    def seconds(read: Callable[[Path], object], file: str) -> str:
        return f"{median(timeit.repeat(lambda: read(Path(file)), number=1, repeat=9)):.2g} s"

    heading("reading", "pandas", "pandas on one core", "assay")
    for file in "weatherAUS.csv.zip", "weatherAUS.csv":
        readers = pd.read_csv, partial(pd.read_csv, low_memory=False), read_table
        row(f"`{file}`", *(seconds(read, file) for read in readers))


def tables() -> None:
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 500)).round(3))
    wide.add_prefix("x").rename(columns={"x0": "MaxTemp"}).to_csv("wide.csv", index=False)
    Path("rain.yaml").write_text(RAIN)
    Path("shaping.yaml").write_text(SHAPING)
    exploring = "run", "auto_mpg_eda", "target=MaxTemp"

    def beside(job: str, bare: str, *words: str) -> str:
        """Print both costs, and give the last line of assay's output."""
        theirs, ours = in_turn([[sys.executable, "-c", bare], [ASSAY, *words]], 1)
        row(job, theirs.cost, ours.cost, f"{theirs.seconds / ours.seconds:.2f}×")
        return ours.last_line

    heading("job", "the bare library calls, without plots", "assay", "ratio")
    for times in 1, 10:
        file, size = workspace.longer_weather(times), f"{142_193 * times:,} rows"
        options = f"data={file}", "--no-cache"
        beside(f"`auto_mpg_eda`, {size}", LOOK.format(file), *exploring, *options)
        job = f"`derive`, `filter`, `aggregate`, {size}"
        beside(job, SHAPE.format(file), "run", "shaping.yaml", *options)
        boosting = "run", "rain.yaml", *options
        folder = beside(f"boosting and `evaluate`, {size}", BOOST.format(file), *boosting)
        beside(f"`predict`, {size}", PREDICT.format(file), "predict", folder, file, "-o", "out.csv")
        job = f"boosting and `explain`, {size}"
        beside(job, EXPLAIN.format(file), *boosting, "explain.enabled=true")
    job = "`auto_mpg_eda`, 10,000 rows × 500 columns"
    beside(job, LOOK.format("wide.csv"), *exploring, "data=wide.csv", "--no-cache")


def by_size(columns: list[dict[str, list[object]]], *sizes: str) -> None:
    """Time the same jobs on each size of data, and print a row for each job."""
    heading("job", *sizes)
    for job in columns[0]:
        row(job, *(measured(*commands[job]).cost for commands in columns))


def features() -> None:
    """On 7,043 customers and on 142,193 days."""
    telco = Path(os.environ["ASSAY_DATA"], "wild", "Telco-Customer-Churn.csv")
    sizes = {"small": (telco, "Churn"), "large": ("weatherAUS.csv", "RainTomorrow")}
    columns = []
    for name, (file, target) in sizes.items():
        predict = [ASSAY, "predict", name, file, "-o"]
        commands = {
            "`new`": [ASSAY, "new", name, "--data", file, "--target", target],
            "`run` of what it wrote": [ASSAY, "run", name, "--no-cache"],
            "`predict`": [*predict, "out.csv"],
            "`predict`, to a workbook": [*predict, "out.xlsx"],
            "`assay.predict`": [sys.executable, "-c", PYTHON_PREDICT.format(name, file)],
            "`export`": [ASSAY, "export", name, "-o", f"{name}.ipynb"],
        }
        columns.append(commands)
    by_size(columns, "7,043 rows", "142,193 rows")


def forecasts() -> None:
    """What `new` writes for daily sales, with its backtest."""
    columns = []
    for shops in 20, 200:
        file, name = workspace.sales(shops), f"shops_{shops}"
        predict = [ASSAY, "predict", name, file, "--ahead", 14, "-o", "out.csv"]
        in_python = f"import assay; assay.predict('{name}', '{file}', ahead=14, interval=0.9)"
        commands = {
            "`new`": [ASSAY, "new", name, "--data", file, "--target", "sales", "--ahead", 14],
            "`run`, with a backtest": [ASSAY, "run", name, "--no-cache"],
            "`predict --ahead 14`": predict,
            "the same with `--interval 0.9`": [*predict, "--interval", 0.9],
            "the same from Python": [sys.executable, "-c", in_python],
            "`export`": [ASSAY, "export", name, "-o", f"{name}.py"],
        }
        columns.append(commands)
    by_size(columns, "14,600 rows", "146,000 rows")


def weights() -> None:
    """Boosting and `evaluate`, without sample weights and with."""
    Path("rain.yaml").write_text(RAIN)
    heading("rows", "unweighted", "weighted")
    for times in 1, 10:
        rows = pd.read_csv(workspace.longer_weather(times))
        rows.assign(weight=1 + np.arange(len(rows)) % 5).to_csv("weighted.csv", index=False)
        costs = (run(f"rain.yaml data=weighted.csv {one}").cost for one in ("", "weights=weight"))
        row(f"{len(rows):,}", *costs)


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


JOBS = interfaces, experiments, reading, tables, features, forecasts, weights, runs

if __name__ == "__main__":
    jobs = {job.__name__: job for job in JOBS}
    with workspace.entered(__doc__, jobs) as names:
        for name in names:
            jobs[name]()
