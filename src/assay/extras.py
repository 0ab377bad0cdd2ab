"""The libraries of the extras. `assay run` installs those that it needs in a checkout's .venv."""

import sys
from collections.abc import Iterable
from importlib import invalidate_caches
from importlib.util import find_spec

from assay import index
from assay.errors import Mistake
from assay.locations import ROOT
from assay.progress import listener

_EXTRA_AND_PACKAGE = {
    "keras": ("tensorflow", "tensorflow"),
    "keras_hub": ("pretrained", "keras-hub"),
    "huggingface_hub": ("pretrained", "huggingface-hub"),
    "safetensors": ("pretrained", "safetensors"),
    "distributed": ("cluster", "distributed"),
    "hmmlearn": ("patterns", "hmmlearn"),
    "skimage": ("patterns", "scikit-image"),
}


def require(module: str, user: str) -> None:
    """Say how to get a module that is missing. This never installs it."""
    if find_spec(module):
        return
    _, package = _EXTRA_AND_PACKAGE[module]
    by_itself = ", or let `assay run` install it" if _is_the_checkouts_own() else ""
    raise Mistake(
        f"{user} needs {package}, which is not installed. "
        f"Install it with `pip install {package}`{by_itself}."
    )


def install_for(names: Iterable[str]) -> None:
    """Install what these steps, estimators and data sets need by their manifests, and say so."""
    for name in names:
        module = index.modules("NEEDS").get(name, "").rpartition(".")[2]
        if not module or find_spec(module) or not _is_the_checkouts_own():
            continue
        extra, package = _EXTRA_AND_PACKAGE[module]
        needs = f"{name} needs {package}"
        listener().say(f"{needs}. Installing it into .venv happens once, and may take minutes.")
        if complaint := _install(extra):
            raise Mistake(f"{needs}, which could not be installed: {complaint}")
        if not find_spec(module):
            raise Mistake(f"{needs}, which has no build for this computer and this Python.")


def _is_the_checkouts_own() -> bool:
    """Any other environment is the user's to change."""
    return (ROOT / ".venv").is_dir() and (ROOT / ".venv").samefile(sys.prefix)


def _install(extra: str) -> str:
    """Install the versions in the lock, and return pip's complaint if it has one."""
    import subprocess
    import tomllib

    from filelock import FileLock

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    command = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    command += ["-c", str(ROOT / "requirements.lock"), *project["optional-dependencies"][extra]]
    with FileLock(ROOT / ".venv" / "extras.lock"):  # two runs may get here at once
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    invalidate_caches()
    return (done.stderr.strip()[-500:] or "pip failed.") if done.returncode else ""
