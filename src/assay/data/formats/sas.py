"""SAS data sets, read by pandas."""

import io

import pandas as pd

from assay.data.formats import File

DESCRIPTION = "a SAS file"


def read(file: File) -> pd.DataFrame:
    return pd.read_sas(io.BytesIO(file.content), format="sas7bdat", encoding="infer")
