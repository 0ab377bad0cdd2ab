"""Everything outside an experiment and its data that a result may depend on."""

import hashlib
import os
import platform
import sys
import sysconfig
from functools import cache
from importlib import metadata
from itertools import chain
from pathlib import Path

import assay
from assay.engine import plugins
from assay.locations import CONFIGS, PACKAGE

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "matplotlib", "kneed")
_MORE_LIBRARIES = ("skops", "pillow", "keras", "tensorflow", "jax", "hmmlearn", "scikit-image")
_BOOSTERS = ("lightgbm", "xgboost", "catboost")
_VARIABLES = [
    "KERAS_BACKEND",
    "CUDA_VISIBLE_DEVICES",
    "TF_ENABLE_ONEDNN_OPTS",
    "ONEDNN_MAX_CPU_ISA",
]


def versions() -> dict[str, str]:
    """Of assay, Python, and the installed libraries that results depend on."""
    # An extra may be installed in the middle of a run.
    return _versions(Path(sysconfig.get_path("purelib")).stat().st_mtime_ns)


@cache
def _versions(last_install: int) -> dict[str, str]:
    found = {"assay": assay.__version__, "python": platform.python_version()}
    for name in (*_LIBRARIES, *_MORE_LIBRARIES, *_BOOSTERS):
        builds = (metadata.distributions(name=one) for one in (name, f"{name}-cpu"))
        for distribution in chain(*builds):
            # Parsing the whole of each METADATA file would take longer than a cached run may.
            head = distribution.read_text("METADATA") or ""
            found.setdefault(name, head.partition("\nVersion: ")[2].partition("\n")[0])
    return found


def digest() -> str:
    """A hash of the code that could run: assay's, the plugins' and the installed packages'."""
    files = [module.__file__ for module in plugins.loaded.values()]
    on_disk = [_source_of(Path(file)) for file in files if file]
    return _installed() + _hash(repr([plugins.portable(), on_disk]).encode())


@cache
def _installed() -> str:
    folders = [Path(entry) for entry in sys.path if entry]
    packages = sorted(found.name for folder in folders for found in folder.glob("*.dist-info"))
    machine = [platform.machine(), os.cpu_count(), *map(os.environ.get, _VARIABLES)]
    return _hash(repr([versions(), packages, machine]).encode()) + own_source()


@cache
def own_source() -> str:
    """A hash of assay's own source and configuration."""
    files = [*sorted(PACKAGE.rglob("*.py")), *sorted(CONFIGS.glob("*.yaml"))]
    return _hash(b"\0".join(file.read_bytes() for file in files))


@cache
def _source_of(file: Path) -> str:
    """Read once, like the plugin itself. Its neighbours count too, as it may import them."""
    installed_alone = file.name != "__init__.py" and file.parent.name == "site-packages"
    pattern = "**/*.py" if file.name == "__init__.py" else "*.py"
    files = [file] if installed_alone else sorted(file.parent.glob(pattern))
    return _hash(b"\0".join(other.read_bytes() for other in files))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
