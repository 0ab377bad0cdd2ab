"""The one rule on the size of what a step makes."""

from math import comb
from typing import Any

from assay.errors import Mistake

MOST_CELLS = 200_000_000  # 1.6 GB as floats, and a fit holds a few copies
MOST_COLUMNS = 1_000_000
_COLUMNS_KEPT = ("k", "n_features_to_select", "max_features")  # by a selector


def is_too_large(rows: int, columns: int) -> bool:
    return rows * columns > MOST_CELLS or columns > MOST_COLUMNS


def refuse_too_large(rows: int, columns: int, what: str, fix: str) -> None:
    if is_too_large(rows, columns):
        raise Mistake(
            f"{what} would make {columns:,} columns of {rows:,} rows, and a step may make at most "
            f"{MOST_CELLS:,} cells, in {MOST_COLUMNS:,} columns. {fix}."
        )


def refuse_too_wide(estimator: Any, rows: int, columns: int) -> int:
    """Follow the columns through every transformer in it, and return the most that it can give."""
    if not hasattr(estimator, "get_params"):  # such as "passthrough"
        return columns
    options = estimator.get_params(deep=False)
    if "steps" in options:
        for _, step in options["steps"]:
            columns = refuse_too_wide(step, rows, columns)
        return columns
    if "transformers" in options:  # a step's choice of columns, which that step has checked
        return 1
    members = options.get("transformer_list") or options.get("estimators") or []
    widths = [refuse_too_wide(member, rows, columns) for _, member in members]
    for option in ("estimator", "regressor", "classifier"):
        refuse_too_wide(options.get(option), rows, columns)
    passed_on = columns if options.get("passthrough") else 0
    refuse_too_wide(options.get("final_estimator"), rows, len(members) + passed_on)
    if "transformer_list" in options:
        width = sum(widths)
    elif hasattr(estimator, "transform"):
        width = _width_asked(options, columns)
    else:
        width = 0
    is_sparse = options.get("sparse_output") or options.get("encode") == "onehot"
    fix = "Ask it for fewer, give it fewer `columns`, or `sample`"
    refuse_too_large(1 if is_sparse else rows, width, type(estimator).__name__, fix)
    kept = [options[option] for option in _COLUMNS_KEPT if isinstance(options.get(option), int)]
    return width or min([columns, *kept])


def _width_asked(options: dict[str, Any], taken: int) -> int:
    """How many columns a transformer's options ask for, or 0 where they do not say."""
    sizes = {name: size for name, size in options.items() if isinstance(size, int)}
    if "interaction_only" in options:
        degree = options["degree"]
        low, high = (1, degree) if isinstance(degree, int) else degree
        powers = range(low, min(high, 1000) + 1)
        if options["interaction_only"]:
            return sum(comb(taken, power) for power in powers)
        return sum(comb(taken + power - 1, power) for power in powers if taken)
    if "n_knots" in sizes:
        return taken * (sizes["n_knots"] + sizes["degree"] - 1)
    if "n_bins" in sizes and options.get("encode") != "ordinal":
        return taken * sizes["n_bins"]
    if "n_estimators" in sizes and "max_depth" in sizes:  # a column for each leaf
        return int(sizes["n_estimators"] * 2 ** min(sizes["max_depth"], 30))
    return sizes.get("n_components", 0)
