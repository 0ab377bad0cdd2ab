"""The libraries of the extras. A checkout's own .venv gets each when it is first needed."""

import sys
from importlib import invalidate_caches
from importlib.util import find_spec

from assay.errors import Mistake
from assay.locations import ROOT
from assay.progress import listener

_EXTRA_AND_PACKAGE = {
    "keras": ("tensorflow", "tensorflow"),
    "tensorflow": ("tensorflow", "tensorflow"),
    "distributed": ("cluster", "distributed"),
    "hmmlearn": ("patterns", "hmmlearn"),
    "skimage": ("patterns", "scikit-image"),
}


def require(module: str, user: str) -> None:
    if find_spec(module):
        return
    extra, package = _EXTRA_AND_PACKAGE[module]
    needs = f"{user} needs {package}, which"
    if not _is_the_checkouts_own():
        raise Mistake(f"{needs} is not installed. Install it with: pip install {package}")
    listener().say(f"Installing {package} into .venv; this happens once, and may take minutes.")
    if complaint := _install(extra):
        raise Mistake(f"{needs} could not be installed: {complaint}")
    if not find_spec(module):
        raise Mistake(f"{needs} has no build for this computer and this version of Python.")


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
    with FileLock(ROOT / ".venv" / "extras.lock"):  # a sweep's workers all get here at once
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    invalidate_caches()
    return (done.stderr.strip()[-500:] or "pip failed.") if done.returncode else ""
