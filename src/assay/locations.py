"""The folders that assay reads and writes."""

import os
from importlib.util import find_spec
from pathlib import Path

from assay.errors import Mistake

PACKAGE = Path(__file__).parent
# A wheel carries configs/ and experiments/ inside the package; a checkout has them at its root.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent.parent
CONFIGS = ROOT / "configs"
EXPERIMENTS = ROOT / "experiments"
SCHEMA = CONFIGS / "experiment.schema.json"
OUTPUTS = Path("outputs")


def downloads() -> Path:
    return _user_folder("ASSAY_DATA", "data")


def cache() -> Path:
    return _user_folder("ASSAY_CACHE", "steps")


def inside(folder: Path, *names: str) -> Path:
    """A path in a run folder. A stranger's file name or link must not lead out of it."""
    path = folder.joinpath(*names)
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise Mistake(f"{path} lies outside its run folder, so it is not read.")
    return path


def _user_folder(variable: str, name: str) -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get(variable) or user_cache_path("assay") / name).expanduser()


def scikit_learn_file(file: str) -> Path:
    """One of its data files. Importing scikit-learn to find it would cost a second."""
    spec = find_spec("sklearn")
    assert spec and spec.origin
    return Path(spec.origin).parent / "datasets" / "data" / file
