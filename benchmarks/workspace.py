"""A folder to time in, with a cache of its own and the inputs that the jobs read."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

FILES = "iris.csv wine.csv auto-mpg.csv weatherAUS.csv.zip cifar10-jpeg.tar.gz olivetti_faces.npz"
# These keep oneDNN, OpenBLAS, NumPy and XLA to what a processor without AVX-512 has.
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4,AVX512_ICL,AVX512_SPR",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


@contextmanager
def entered(about: str, choices: Iterable[str]) -> Iterator[list[str]]:
    """Read the command line, move into the folder, and give the names of the jobs to run."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--data", required=True, type=Path, help=f"a folder with {FILES}")
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(choices)}; by default all")
    parser.add_argument("--avx2", action="store_true", help="leave AVX-512 unused, on both sides")
    given = parser.parse_args()
    data = given.data.resolve()
    if absent := [name for name in FILES.split() if not (data / name).is_file()]:
        parser.error(f"{data} lacks {', '.join(absent)}")
    if unknown := set(given.jobs) - set(choices):
        parser.error(f"there is no job {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ |= {
            "ASSAY_DATA": str(data),
            "ASSAY_CACHE": f"{folder}/cache",
            "MPLBACKEND": "Agg",
        }
        os.environ |= AVX2 if given.avx2 else {}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name in FILES.split():
            Path(name).symlink_to(data / name)
        shutil.unpack_archive("weatherAUS.csv.zip")
        pd.read_csv("weatherAUS.csv", nrows=30_000).to_csv(
            "weather30.csv", index=False, na_rep="NA"
        )
        yield given.jobs or list(choices)


def unpack_cifar() -> None:
    if not Path("cifar").exists():
        shutil.unpack_archive("cifar10-jpeg.tar.gz", "cifar", filter="data")


def unpack_photographs() -> None:
    """The ants and bees, and 50 CIFAR-10 images of each class to train on and 50 to test on."""
    archive = Path(os.environ["ASSAY_DATA"], "wild", "ants-and-bees.tar.gz")
    shutil.unpack_archive(archive, "insects", filter="data")
    unpack_cifar()
    for folder in Path("cifar").glob("*/*/"):
        (sample := Path("cifar_sample", *folder.parts[1:])).mkdir(parents=True)
        for file in sorted(folder.iterdir())[:50]:
            shutil.copy(file, sample)


def sales(shops: int) -> str:
    """A file of two years' daily sales in so many shops, with a weekly pattern."""
    days, random = pd.date_range("2023-01-01", periods=730), np.random.default_rng(0)
    usual = np.outer(random.uniform(50, 200, shops), 1 + 0.3 * np.sin(days.dayofweek))
    index = pd.MultiIndex.from_product([[f"shop {n}" for n in range(shops)], days])
    rows = pd.DataFrame({"sales": random.poisson(usual).ravel()}, index)
    rows.rename_axis(["shop", "day"]).to_csv(file := f"sales_{shops}.csv")
    return file


def longer_weather(times: int) -> str:
    """A file with the weather so many times over, less its date and its leak."""
    rows = pd.concat([pd.read_csv("weatherAUS.csv").drop(columns=["Date", "RISK_MM"])] * times)
    noise = np.random.default_rng(0).normal(size=len(rows))  # or each row would be a repeat
    rows["MinTemp"] = (rows["MinTemp"] + noise).round(2)
    rows.to_csv(file := f"weather_times_{times}.csv", index=False)
    return file
