"""Parquet and Feather, through pyarrow."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from assay.data import limits
from assay.data.dataset import as_text, distinct_names
from assay.data.formats import File
from assay.data.frames import as_cell
from assay.errors import Mistake

DESCRIPTION = "Parquet or Feather"


def read(file: File) -> pd.DataFrame:
    """What `pandas.read_parquet` gives, but in batches, as a small file can hold a huge table."""
    stream = pa.BufferReader(file.content)
    if file.suffix == ".feather":
        feather = pa.ipc.open_file(stream)
        schema = feather.schema
        batches = map(feather.get_batch, range(feather.num_record_batches))
    else:
        parquet = pq.ParquetFile(stream)
        limits.refuse_too_many(parquet.metadata.num_rows, len(parquet.schema_arrow))
        schema = parquet.schema_arrow
        batches = parquet.iter_batches(batch_size=8192)
    kept = []
    size = 0
    for batch in batches:
        size += batch.nbytes
        limits.refuse_too_large(size)
        kept.append(batch)
    arrow = pa.Table.from_batches(kept, schema)
    table = arrow.to_pandas(integer_object_nulls=True)  # as floats, long ids would be rounded
    for field in schema:
        if pa.types.is_nested(field.type):
            table[field.name] = list(map(as_cell, arrow[field.name].to_pylist()))
    return table


def write(names: Sequence[str], table: pd.DataFrame) -> bytes:
    if not names:
        raise Mistake("The table has no columns.")
    distinct = names if len(set(names)) == len(names) else distinct_names(names)[0]
    columns = {name: _of_one_type(table.iloc[:, at]) for at, name in enumerate(distinct)}
    return pd.DataFrame(columns).to_parquet(index=False)


def _of_one_type(column: pd.Series) -> pd.Series:
    """Parquet needs that. Whatever is not numbers, truth values or times becomes text."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == object:
        column = pd.Series(pd.array(column.to_numpy()))  # `convert_dtypes` rounds long ids
    if column.dtype.kind in "iufbMm" or column.dtype == "str":
        return column
    return pd.Series([as_text(value) for value in column], dtype="str")
