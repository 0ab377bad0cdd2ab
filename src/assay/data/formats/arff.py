"""Weka's ARFF, read by the copy of liac-arff that scikit-learn keeps up."""

import re

import pandas as pd
from sklearn.externals import _arff

from assay.data import limits
from assay.data.formats import File

DESCRIPTION = "ARFF"
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?P<name>'.*?'|".*?"|[^\s{]+)[ \t]*(?P<type>.*)""", re.I | re.M
)
# Java's patterns for the parts of a date, and Python's. The longer ones must come first.
_DATE_PARTS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
}


def read(file: File) -> pd.DataFrame:
    date_patterns = {}

    def declared_again(attribute: re.Match[str]) -> str:
        """The library knows no dates, and would cut 1.5 to 1 in an `integer` column."""
        name, declared = attribute.groups()
        if declared.lower().startswith("date"):
            date_patterns[name.strip("'\"")] = declared[4:].strip()
            declared = "string"
        elif declared.lower().startswith(("integer", "real", "numeric")):
            declared = "numeric"
        return f"@attribute {name} {declared.strip()}"

    text = _ATTRIBUTE.sub(declared_again, file.content.decode())
    text = re.sub(r"(?im)^\s*@relation.*", "@relation any", text, count=1)  # people write anything
    # A sparse file is small however many cells it has.
    limits.refuse_too_many(text.count("\n"), len(_ATTRIBUTE.findall(text)), cell_bytes=40)
    found = _arff.loads(text)
    names = [name for name, _ in found["attributes"]]
    table = pd.DataFrame(found["data"], columns=names, dtype=object)
    for name, pattern in date_patterns.items():
        table[name] = _as_dates(table[name], pattern)
    return table


def _as_dates(words: pd.Series, java_pattern: str) -> pd.Series:
    """With a zone or another rare part, or no pattern, they are read like the dates in CSV."""
    pattern = re.sub("|".join(_DATE_PARTS), lambda part: _DATE_PARTS[part[0]], java_pattern)
    pattern = re.sub("['\"]", "", pattern)
    if not re.fullmatch(r"(%.|[\WT])+", pattern):
        return words
    return pd.to_datetime(words, format=pattern)
