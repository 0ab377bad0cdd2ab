"""A table in an SQLite database, read by sqlite3."""

import sqlite3
from contextlib import closing

import pandas as pd

from assay.data import limits, sources
from assay.data.formats import File
from assay.errors import Mistake, suggest

DESCRIPTION = "an SQLite database"
_TABLES = "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'"
_SIZE = "select page_count * page_size from pragma_page_count, pragma_page_size"


def read(file: File) -> pd.DataFrame:
    with closing(_connect(file)) as database:
        names = [name for (name,) in database.execute(_TABLES)]
        name = str(file.table or (names[0] if len(names) == 1 else ""))
        if name not in names:
            raise Mistake(
                f"The option `sheet` should name one of its tables. {suggest(name, names)}",
                at="sheet",
            )
        table = _identifier(name)
        # A generated column is computed as it is read, so the file's size says nothing of it.
        (size,) = database.execute(_SIZE).fetchone()
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(size, 2**30))
        columns = [one[0] for one in database.execute(f"select * from {table} limit 0").description]
        lengths = ", ".join(f"total(length(cast({_identifier(one)} as blob)))" for one in columns)
        computed = sum(database.execute(f"select {lengths} from {table}").fetchone())
        limits.refuse_too_large(max(size, computed), copies=12)
        rows = database.execute(f"select * from {table}").fetchall()
    return pd.DataFrame(rows, columns=columns, dtype=object)


def _connect(file: File) -> sqlite3.Connection:
    """The file itself if a log beside it holds changes; otherwise a copy, which leaves no files."""
    if sources.database_logs(file.path):
        return sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro", uri=True)
    database = sqlite3.connect(":memory:")
    # Bytes 18 and 19 may ask for a log, which a copy in memory cannot have.
    database.deserialize(file.content[:18] + b"\1\1" + file.content[20:])
    return database


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
