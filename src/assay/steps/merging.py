"""One result from the parts that several functions made."""

from dataclasses import fields, replace
from typing import Any

from assay.engine.result import Result


def merged(first: Result, *others: Result | None) -> Result:
    """The first one's state, with everything that any of them says and shows, in order."""
    joined: dict[str, Any] = {}
    for name in (field.name for field in fields(Result) if field.name != "state"):
        parts = [getattr(result, name) for result in (first, *others) if result]
        if isinstance(parts[0], dict):
            joined[name] = {key: value for part in parts for key, value in part.items()}
        else:
            joined[name] = [item for part in parts for item in part]
    joined["cautions"] = list(dict.fromkeys(joined["cautions"]))
    return replace(first, **joined)
