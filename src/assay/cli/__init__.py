"""The `assay` command: arguments in, text out."""

import atexit
import codecs
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from assay import _compat
from assay.cli.arguments import DONE, FAILED, MISTAKE, parse
from assay.engine import plugins
from assay.errors import Mistake

_PLAIN_SIGNS = {
    "−": "-",
    "–": "-",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "→": "->",
    "±": "+/-",
    "×": "x",
    "²": "^2",
    "•": "*",
    "·": "-",
    "…": "...",
    "★": "*",
}


def main(arguments: Sequence[str] | None = None) -> int:
    given = parse(arguments)
    try:
        if hasattr(given, "plugin"):
            plugins.load_all(given.plugin)
        status = given.handler(given) or DONE
        sys.stdout.flush()
        return status
    except Mistake as mistake:
        return _complain(str(mistake), MISTAKE)
    except KeyboardInterrupt:
        return _complain("Interrupted.", FAILED)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _complain(f"{where}{error.strerror or error}.", FAILED)


def _complain(message: str, status: int) -> int:
    from assay import screen  # the index imports this package, also where nothing is printed

    screen.show(message, "red", stderr=True)
    return status


def program() -> None:
    """The process's entry point, with the settings that only a process of our own may have."""
    # The libraries make a million objects as they load. Collecting among them is a fifth of a
    # small run, and so is freeing them at the end, once the libraries' exit handlers have run.
    gc.set_threshold(400_000)
    _compat.own_process = True
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")  # a fit gets more only from engine/parallel.py
    # OpenMP's threads spin as they wait. On a busy machine its default makes a fit 10 times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    codecs.register_error("plain_signs", _plain_signs)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="plain_signs")  # type: ignore[union-attr]
    status: list[int] = []
    atexit.register(_leave, status)  # the first to be registered is the last to run
    status.append(main())
    sys.exit(*status)


def _plain_signs(error: Any) -> tuple[str, int]:
    """For an encoding that lacks them, such as that of a pipe on Windows."""
    signs = error.object[error.start : error.end]
    return "".join(_PLAIN_SIGNS.get(sign, ascii(sign)[1:-1]) for sign in signs), error.end


def _leave(status: list[int]) -> None:
    if status:
        plugins.leave(*status)
