"""Files whose cells have types of their own. Each format has a module, loaded when it is needed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pandas as pd

from assay.data import limits
from assay.errors import Mistake

_SQLITE_START = b"SQLite format 3\0"
_MODULES = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".feather": "parquet",
    ".json": "json_tables",
    ".jsonl": "json_tables",
    ".ndjson": "json_tables",
    ".arff": "arff",
    ".dta": "stata",
    ".sas7bdat": "sas",
}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNSUPPORTED = (
    *(".sav", ".zsav", ".por", ".rds", ".rdata", ".rda", ".mat", ".h5", ".hdf5", ".pkl", ".pickle"),
    *(".mdb", ".accdb", ".numbers", ".pdf", ".docx", ".doc"),
)


@dataclass(frozen=True)
class File:
    """What a format's `read` is given."""

    path: Path  # which may be the archive that held it
    suffix: str
    content: bytes  # unpacked, and in UTF-8 if it is text
    table: str | int | None  # the one to read, where it holds several
    kinds: Mapping[str, str]  # those that are stated, by bare name


def _module_for(suffix: str, content: bytes) -> str | None:
    if suffix in _UNSUPPORTED:
        raise Mistake(f"assay does not read {suffix} files. Save the table as CSV or Parquet.")
    return "sqlite" if content.startswith(_SQLITE_START) else _MODULES.get(suffix)


def is_text(suffix: str, content: bytes) -> bool:
    """Whether the file has an encoding. One of no known format is taken for delimited text."""
    return _module_for(suffix, content) in (None, "json_tables", "arff") and suffix not in WORKBOOKS


def read(file: File) -> pd.DataFrame | None:
    """The table in the file; None for a workbook or delimited text, whose table has to be found."""
    name = _module_for(file.suffix, file.content)
    if name is None:
        return None
    module = import_module(f"{__name__}.{name}")
    with reading(module.DESCRIPTION):
        table = module.read(file)
    limits.refuse_too_many(*table.shape)
    return table


@contextmanager
def reading(description: str, fix: str = "Correct it, or save it as CSV.") -> Iterator[None]:
    """Turn a library's failure to read a file into a `Mistake`."""
    try:
        yield
    except (Mistake, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # some readers are Rust, whose panics are no Exception
        reason = str(error).rstrip(".")
        raise Mistake(f"It cannot be read as {description} ({reason}). {fix}") from error
