"""A file's bytes as text."""

import codecs
import math

from assay.errors import Mistake

_MOST_GARBLED = 0.2  # charset-normalizer's own limit


def as_utf8(content: bytes, encoding: str | None, usual: str | None = None) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it had.

    Args:
        encoding: The one that the user named for this file.
        usual: The one that they named for the training data. It is tried after UTF-8.
    """
    if encoding is None and content.isascii():
        return content, "utf_8"
    if encoding is None:
        from charset_normalizer import from_bytes

        candidates = ["utf_8", usual or "utf_8", "utf_16", "cp1252"]
        # One step judges the start of the file, where the names are; numbers below would hide them.
        threshold = math.inf if usual else _MOST_GARBLED
        matches = from_bytes(content, steps=1, threshold=threshold, cp_isolation=candidates)
        possible = [name for match in matches for name in match.could_be_from_charset]
        encoding = min(possible, key=candidates.index, default="utf_8")
    try:
        return content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), encoding
    except (LookupError, ValueError) as error:
        raise Mistake(
            f"It cannot be read as text ({error}). Save it as UTF-8, or name its encoding with "
            "the option `encoding`, such as cp1252 for Western European or cp949 for Korean text.",
            at="encoding",
        ) from error
