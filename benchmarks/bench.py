"""Run assay and its rivals in turn, check that their numbers agree, and print the ratios."""

import json
import math
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import first_model
import joblib
import workspace
from timing import ASSAY, BIN, Timing, heading, in_turn, row, timed

import assay

HERE = Path(__file__).resolve().parent
PACKAGES = {
    "PyCaret": ["pycaret==3.3.2", "six", "setuptools<80"],
    "fg-data-profiling": ["fg-data-profiling", "setuptools<80"],
    "skrub": ["skrub"],
    "AutoGluon": ["autogluon.tabular[lightgbm,catboost,xgboost]"],
}
IRIS = "kmeans.py iris.csv species 9"
PROFILE = "auto_mpg_eda " + " ".join(
    f"{step}.enabled=false" for step in ("correlate", "trends", "pairs", "category_codes")
)
BEST_SECONDS_ON_A_GPU = 25
FETCH_WEIGHTS = """
from assay.pretrained.weights import locate
locate("facebook/dinov2-small", download=True)
"""
WEATHER = "data=weatherAUS.csv target=MaxTemp"


@dataclass(frozen=True)
class Race:
    job: str
    ours: str  # the arguments of `assay run`
    theirs: str  # a script in rivals/, and its arguments
    goal: float
    rival: str = "plain script"
    rounds: int = 5
    within: float = 1e-6  # how far the numbers may differ, as a share


RACES = {
    "weather": [
        # On other numbers of threads, k-means may settle a few rows otherwise.
        Race(
            "k-means, 142,193 rows",
            "kmeans_weather data=weatherAUS.csv map.enabled=false",
            "kmeans.py weatherAUS.csv RainTomorrow 6 RISK_MM",
            25,
            rounds=1,
            within=0.01,
        ),
    ],
    "weather30": [
        Race(
            "k-means, 30,000 rows",
            "kmeans_weather data=weather30.csv map.enabled=false",
            "kmeans.py weather30.csv RainTomorrow 6 RISK_MM",
            8,
            rounds=3,
            within=0.01,
        ),
    ],
    "iris": [
        Race("`kmeans_iris`", "kmeans_iris data=iris.csv", IRIS, 1.2, rounds=11),
        Race(
            "`kmeans_iris`",
            "kmeans_iris data=iris.csv",
            "tools.py pycaret_clusters iris.csv species",
            2,
            "PyCaret",
            within=0.05,
        ),
    ],
    "explore": [
        Race(
            "`auto_mpg_eda`",
            "auto_mpg_eda data=auto-mpg.csv target=mpg",
            "explore.py auto-mpg.csv mpg",
            2,
        ),
        Race(
            "`auto_mpg_eda`",
            "auto_mpg_eda data=auto-mpg.csv target=mpg",
            "tools.py profiling auto-mpg.csv",
            3,
            "fg-data-profiling",
        ),
        Race(
            "the same on weatherAUS",
            f"auto_mpg_eda {WEATHER}",
            "explore.py weatherAUS.csv MaxTemp",
            8,
            rounds=3,
        ),
        Race(
            "the same on weatherAUS",
            f"auto_mpg_eda {WEATHER}",
            "tools.py profiling weatherAUS.csv",
            8,
            "fg-data-profiling",
            rounds=3,
        ),
    ],
    "profile": [
        Race(
            "`profile`, auto-mpg",
            f"{PROFILE} data=auto-mpg.csv",
            "tools.py skrub auto-mpg.csv",
            2,
            "skrub",
        ),
        Race(
            "`profile`, weatherAUS",
            f"{PROFILE} {WEATHER}",
            "tools.py skrub weatherAUS.csv",
            2,
            "skrub",
        ),
    ],
    "classifiers": [
        # PyCaret sets 30% of the rows aside first, so its folds are other ones.
        Race(
            "six classifiers, wine",
            "classifiers_wine data=wine.csv target=Wine",
            "tools.py pycaret_classifiers wine.csv Wine",
            3,
            "PyCaret",
            within=0.05,
        ),
        Race(
            "six classifiers, 30,000 rows",
            f"{HERE / 'rain.yaml'} data=weather30.csv",
            "classifiers.py weather30.csv RainTomorrow Date RISK_MM",
            1.5,
            rounds=3,
            within=0.01,
        ),
    ],
}


def rival_command(words: str, rival: str = "plain script") -> list[object]:
    python, (script, *arguments) = Path(sys.executable), words.split()
    if rival in PACKAGES:
        folder = HERE / ".rivals" / rival
        python = folder / "bin" / "python"
        if not (folder / "ready").exists():
            subprocess.run([BIN / "uv", "venv", "-q", "--clear", "-p", "3.11", folder], check=True)
            install = [BIN / "uv", "pip", "install", "-q", "--compile-bytecode", "-p", python]
            subprocess.run([*install, *PACKAGES[rival]], check=True)
            (folder / "ready").touch()
    return [python, HERE / "rivals" / script, *arguments]


def report(job: str, rival: str, ours: Timing, theirs: Timing, goal: float) -> None:
    ratio = theirs.seconds / ours.seconds
    missed = " (missed)" * (ratio < goal)
    row(job, rival, theirs.cost, ours.cost, f"**{ratio:.3g}×**", f"{goal:g}×{missed}")


def run(race: Race) -> None:
    mine = [ASSAY, "run", *race.ours.split(), "--no-cache"]
    ours, theirs = in_turn([mine, rival_command(race.theirs, race.rival)], race.rounds)
    found = assay.load(ours.last_line).flat_metrics
    for name, value in json.loads(theirs.last_line).items():
        if not math.isclose(found[name], value, rel_tol=race.within):
            raise SystemExit(f"{race.job}: {name} is {found[name]}, and {race.rival} has {value}.")
    report(race.job, race.rival, ours, theirs, race.goal)


def boosting() -> None:
    file = workspace.longer_weather(5)
    ours, theirs = f"{HERE / 'boosting.yaml'} data={file}", f"boosting.py fit {file} RainTomorrow"
    run(
        Race(
            "`encode`, boosting and `evaluate`, 711,000 rows",
            ours,
            theirs,
            1,
            rounds=3,
            within=0.01,
        )
    )
    native = f"{ours} encode.enabled=false"
    run(Race("the same on native categories", native, theirs, 2, rounds=3, within=0.02))
    mine = [ASSAY, "predict", "boosting", file, "-o", "ours.csv"]
    times = in_turn([mine, rival_command(f"boosting.py predict {file} theirs.csv")], 3)
    report("`predict`, 711,000 rows", "plain script", *times, 2)


def cores() -> None:
    """The goals for a large machine. The first holds on any number of cores."""
    file, count = workspace.longer_weather(10), joblib.cpu_count()
    job = f"`impute`, `encode` and boosting, 1.4 million rows, {count} cores"
    ours = f"{HERE / 'boosting.yaml'} data={file} impute.enabled=true"
    run(Race(job, ours, f"imputed.py {file} RainTomorrow", 1, "bare calls", 1, within=0.01))
    if count < 16:
        print("`kmeans_weather` on 16 cores: not measured, as there are fewer.", file=sys.stderr)
        return
    study = [ASSAY, "run", "kmeans_weather", "data=weatherAUS.csv", "--no-cache", "--jobs"]
    report(
        "`kmeans_weather` on 16 cores", "itself on 2", *in_turn([[*study, 16], [*study, 2]], 3), 3
    )


def again() -> None:
    """The ways of running the iris study once more."""
    sweep = "sweep.cluster.k=[2,3,4,5]", "sweep.scale.method=[zscore,range]", "--no-cache"
    timed(plain := [ASSAY, "run", "kmeans_iris"])
    script, cached, swept = in_turn([rival_command(IRIS), plain, [*plain, *sweep]], 5)
    report("`kmeans_iris` from the cache", "plain script", cached, script, 4)
    report("from a save to the report, under `watch`", "plain script", watching(), script, 3)
    report(
        "a sweep of eight",
        "the script eight times",
        swept,
        script._replace(seconds=8 * script.seconds),
        5,
    )


def watching() -> Timing:
    """Each save changes the seed, so that every step runs again."""
    file, waits = Path("watched.yaml"), []
    file.write_text("extends: kmeans_iris")
    command = [ASSAY, "watch", file, "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        for seed in range(1, 6):
            time.sleep(2)
            started = time.perf_counter()
            file.write_text(f"extends: kmeans_iris\nseed: {seed}")
            process.stdout.readline()
            waits.append(time.perf_counter() - started)
        process.terminate()
    return Timing(median(waits), 0, "")


def start() -> None:
    commands = [[sys.executable, "-c", "import pandas"], [ASSAY, "list"], [ASSAY, "--help"]]
    pandas, listing, helping = (one._replace(megabytes=0) for one in in_turn(commands, 11))
    report("`assay list`", "importing pandas", listing, pandas, 1.5)
    report("`assay --help`", "importing pandas", helping, pandas, 1.5)


def python() -> None:
    """The first run in a new Python process, which loads the libraries as a script does."""
    ours = [sys.executable, "-c", "import assay; assay.run('kmeans_iris', cache=False)"]
    report("a first `assay.run`", "plain script", *in_turn([ours, rival_command(IRIS)], 11), 1)


def photographs() -> None:
    """The weights are downloaded before the clock starts. The variant reuses the features."""
    workspace.unpack_photographs()
    theirs = rival_command("photographs.py insects")
    timed([sys.executable, "-c", FETCH_WEIGHTS])
    script = timed(theirs, watch_every=0.25)
    rival = f"plain script: {json.loads(script.last_line)['evaluate.accuracy']:.1%}"
    for folder in "insects", "cifar_sample":
        written = timed([ASSAY, "new", folder, "--data", folder])
        done = timed([ASSAY, "run", folder], watch_every=0.25)
        done = done._replace(seconds=written.seconds + done.seconds)
        accuracy = assay.load(done.last_line).metrics["evaluate"]["accuracy"]
        if folder == "insects":
            report(f"`new` and `run`, 398 photographs: {accuracy:.1%}", rival, done, script, 1)
            variant = timed([ASSAY, "run", folder, "fit.model.C=0.1"], watch_every=0.25)
            report("a variant of its classifier", rival, variant, script, 10)
        else:
            row(f"the same, 1,000 CIFAR-10 images: {accuracy:.1%}", "", "", done.cost, "", "120 s")


def cnn() -> None:
    fast = [("cnn_cifar10_fast", seed, 0, 5) for seed in range(3)]
    networks([*fast, ("cnn_cifar10_best", 0, 0.87, 1 / 8)])


def gpu() -> None:
    """With JAX on both sides. The goal for the best network is in seconds, on an H100."""
    with patch.dict(os.environ, KERAS_BACKEND="jax"):
        found = timed([sys.executable, "-c", "import jax; print(jax.default_backend())"])
        if found.last_line != "gpu":
            print("Networks on a GPU: not measured, as JAX finds none.", file=sys.stderr)
            return
        networks([("cnn_cifar10", 0, 0.6, 2), ("cnn_cifar10_best", 0, 0.87, None)])


def networks(races: list[tuple[str, int, float, float | None]]) -> None:
    """Each has a seed, a least accuracy (0 for the script's) and a goal. Nothing is cached."""
    workspace.unpack_cifar()
    script = timed(rival_command("cnn.py cifar"), watch_every=0.25)
    classroom = json.loads(script.last_line)["evaluate.accuracy"]
    for name, seed, least, goal in races:
        ours = timed([ASSAY, "run", name, "data=cifar", f"seed={seed}", "--no-cache"], 0.25)
        accuracy = assay.load(ours.last_line).metrics["evaluate"]["accuracy"]
        too_low = " (too low)" if accuracy < (least or classroom) else ""
        job, rival = (
            f"`{name}`, seed {seed}: {accuracy:.1%}{too_low}",
            f"plain script: {classroom:.1%}",
        )
        report(job, rival, ours, script, goal or script.seconds / BEST_SECONDS_ON_A_GPU)


if __name__ == "__main__":
    jobs = boosting, cores, again, start, python, photographs, cnn, gpu
    others = {job.__name__: job for job in jobs}
    for name, tables in {"first": first_model.tuned_on, "unseen": first_model.not_tuned_on}.items():
        others[name] = partial(first_model.first_model, tables, rival_command)
    with workspace.entered(__doc__, [*RACES, *others]) as names:
        heading("job", "rival", "its cost", "assay's", "ratio", "goal")
        for name in names:
            for race in RACES.get(name, []):
                run(race)
            if name in others:
                others[name]()
