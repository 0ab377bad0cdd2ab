"""A fitted curve, written out with its numbers."""

import re
from itertools import product

import numpy as np

from assay.arrays import Array
from assay.course.statistics.curve import CurveRegressor
from assay.formulas import Formula

# A name in a formula, and the sign of a power if one follows it.
_NAME = re.compile(r"(?<![\w.])(`[^`]+`|[^\W\d][\w.]*)(?=(\s*(?:\^|\*\*))?)")


def equation(fit: CurveRegressor, x: Array, name: str) -> str:
    """The right-hand side, in the data's own units, with the variable called `name`.

    It has as many digits as it takes to give the fitted values at x within a thousandth of their
    range. Where powers of x would cancel, as those of years do, it uses the standardised x.
    """
    variable = f"(x / {fit.x_unit_:.15g})" if fit.divide_by_max else "x"
    standardised = f"(({variable} - {fit.origin_:.15g}) / {fit.stretch_:.15g})"
    forms = [(fit.parameters_, variable)]
    if fit.is_centred:
        forms.append((dict(zip(fit.free_, fit.values_, strict=True)), standardised))
    y = fit.at(x)
    for (parameters, variable), digits in product(forms, range(5, 13)):
        words = {key: f"{value:.{digits}g}" for key, value in parameters.items()}
        text = _substituted(fit.formula_, words | {"x": variable, fit.formula_variable: variable})
        if fit.divide_by_max:
            text = f"{fit.y_unit_:.{digits}g} * ({text})"
        if np.allclose(Formula(text)({"x": x}), y, rtol=0, atol=np.ptp(y) / 1000):
            break
    text = re.sub(r"\s*\*\s*", " × ", text.replace("**", "^"))
    return _substituted(text, {"x": name})


def _substituted(formula: str, words: dict[str, str]) -> str:
    """
    >>> _substituted("a + b*exp(-k*x) - b^2", {"a": "1", "b": "-2", "k": "-3"})
    '1 - 2*exp(3*x) - (-2)^2'
    """

    def replacement(found: re.Match[str]) -> str:
        word = words.get(found[1].strip("`"), found[1])
        return f"({word})" if found[2] and word.startswith("-") else word

    text = _NAME.sub(replacement, formula)
    return text.replace("+ -", "- ").replace("- -", "+ ").replace("(--", "(")
