"""The folders that assay reads and writes."""

import os
from pathlib import Path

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


def _user_folder(variable: str, name: str) -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get(variable) or user_cache_path("assay") / name).expanduser()
