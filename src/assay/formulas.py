"""Formulas such as `GDP / Population`: parsed, held to an allow-list and worked out row by row.

Nothing is passed to `eval`. Every number is a float, so no power can grow without bound. True and
false are 1 and 0, and whatever depends on a missing value is missing.
"""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from assay.containers import other_than, unique
from assay.errors import Mistake, suggest
from assay.text import count, shorten

MAX_LENGTH = 5000
MAX_DEPTH = 100
CONSTANTS = {"pi": np.pi, "e": np.e}
_WORDS = {"true": "True", "false": "False"} | {word: word for word in ("and", "or", "not", "in")}
_TRUTHS = {"true": "1", "false": "0"}
_TOKEN = re.compile(
    r"""(?P<literal>'[^']*'|"[^"]*"|\d[\d_]*\.?\d*(?:[eE][-+]?\d+)?)"""
    r"|[‘“](?P<curly>[^’”]*)[’”]|`(?P<quoted>(?:[^`]|``)+)`"
    r"|(?P<word>[^\W\d][\w.]*)(?P<call>\s*\()?|(?P<caret>\^)|\s+"
)


def _is_text(value: Any) -> bool:
    return value.dtype.kind == "O"


def _array(value: Any) -> Any:
    """Dates as they are, numbers as floats, and anything else as objects."""
    array = np.asarray(float(value) if isinstance(value, int) else value)
    kind = array.dtype.kind
    return array if kind == "M" else array.astype(float if kind in "iufb" else object, copy=False)


def _words(value: Any) -> Any:
    """Text to compare, in which true and false are "1" and "0", and a missing value is ""."""
    if _is_text(value):
        codes, distinct = pd.factorize(value.ravel())
        words = [_TRUTHS.get(word.lower(), word) for word in map(str, distinct)]
        return np.array([*words, ""], object)[codes].reshape(value.shape)
    if value.ndim:
        raise TypeError("it compares a column of numbers with text. Take the quotes away")
    return np.asarray(f"{value:.15g}", object)  # a category such as 2 is the text '2'


def _is_number(value: Any) -> bool:
    return value.dtype.kind == "f" or (_is_text(value) and {*_words(value).flat} <= {"0", "1", ""})


def as_numbers(value: Any) -> Any:
    """Floats as they are, and the words true and false as 1 and 0."""
    if not _is_number(value):
        raise TypeError(f"it has {'text' if _is_text(value) else 'a date'} where it needs a number")
    return _unless_missing(_words(value) == "1", value) if _is_text(value) else value


def _dates(value: Any) -> Any:
    # NumPy would take any number for a moment of 1970.
    if value.dtype.kind == "f" or (_is_text(value) and value.ndim):
        raise TypeError("a date goes with another date, written as '2020-12-31'")
    return value.astype("datetime64[us]")


def _unless_missing(result: Any, *sources: Any) -> Any:
    for source in sources:
        result = np.where(pd.isna(source), np.nan, result)
    return np.asarray(result)


def _of_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*map(as_numbers, values))


def _subtract(left: Any, right: Any) -> Any:
    """Of two dates, the days between them."""
    if "M" in (left.dtype.kind, right.dtype.kind):
        return (_dates(left) - _dates(right)) / np.timedelta64(1, "D")
    return as_numbers(left) - as_numbers(right)


def _compare(compare: Callable[..., Any], left: Any, right: Any) -> Any:
    n_texts = _is_text(left) + _is_text(right)
    if "M" in (left.dtype.kind, right.dtype.kind):
        convert = _dates
    elif n_texts < 2 and _is_number(left) and _is_number(right):
        convert = as_numbers
    elif n_texts == 1 and compare not in (operator.eq, operator.ne):
        raise TypeError("text cannot be put in order with a number")
    else:
        convert = _words
    return _unless_missing(compare(convert(left), convert(right)), left, right)


def _not(condition: Any) -> Any:
    return _unless_missing(as_numbers(condition) == 0, condition)


def _all(*conditions: Any) -> Any:
    """False if any is false, even beside a missing value; otherwise missing if any is."""
    result = np.asarray(1.0)
    for condition in map(as_numbers, conditions):
        result = np.where((result == 0) | (condition == 0), 0, _unless_missing(result, condition))
    return result


def _not_in(value: Any, *choices: Any) -> Any:
    rows: Any = ...
    if value.ndim and choices and not any(choice.ndim for choice in choices):
        rows, value = pd.factorize(value, use_na_sentinel=False)  # each distinct value once
    return _all(*(_compare(operator.ne, value, choice) for choice in choices))[rows]


def _where(condition: Any, yes: Any, no: Any) -> Any:
    return _unless_missing(np.where(as_numbers(condition) != 0, yes, no), condition)


def _contains(text: Any, part: Any) -> Any:
    return _unless_missing(np.vectorize(lambda a, b: str(b) in str(a), [float])(text, part), text)


def _round(value: Any, digits: Any = 0) -> Any:
    return np.round(value * 10.0**digits) / 10.0**digits


_OF_ONE_NUMBER = "abs arctan ceil cos exp floor log log10 log1p log2 sign sin sqrt tan tanh"
# Each with the numbers of arguments that it takes. None looks at other rows, so none can leak.
FUNCTIONS: dict[str, tuple[Callable[..., Any], tuple[int, ...]]] = {
    **{name: (getattr(np, name), (1,)) for name in _OF_ONE_NUMBER.split()},
    "ln": (np.log, (1,)),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), (1,)),
    "round": (_round, (1, 2)),
    "min": (np.minimum, (2,)),
    "max": (np.maximum, (2,)),
    "clip": (np.clip, (3,)),
    "where": (_where, (3,)),
    "missing": (lambda value: np.asarray(pd.isna(value), float), (1,)),
    "contains": (_contains, (2,)),
}
_OF_ANY_KIND = {"where", "missing", "contains"}
_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS: dict[type, Any] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Formula:
    """A checked formula. Call it with a value, or a column, for each of its `names`.

    >>> area = Formula("pi * (`outer width` / 2)^2")
    >>> area.names, area({"outer width": [2, 4]}).round(2).tolist()
    (['outer width'], [3.14, 12.57])
    """

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise Mistake(f"This formula is over the limit of {MAX_LENGTH:,} characters.")
        self.text = text
        self.stand_ins: dict[str, str] = {}  # by the Python name that stands in for each
        source = _TOKEN.sub(self._rewrite, text).strip()
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._refusal(
                "cannot be read. Check its brackets, compare with ==, write 2*x for 2x, and put "
                "names with spaces or signs in backticks, as in `model year`"
            ) from None
        self._evaluate = self._compile(self.tree, 0)
        # Anywhere but in e^x, e is a name like a, b, c and d.
        bases = re.findall(r"(_\d+) +\*\*", source)
        variables = (
            name for key, name in self.stand_ins.items() if name != "e" or key not in bases
        )
        self.names = other_than(unique(variables), ["pi"])
        self.constants = sorted(set(self.stand_ins.values()).difference(self.names))

    def _rewrite(self, token: re.Match[str]) -> str:
        word = token["word"]
        if word and word.lower() in _WORDS:
            return _WORDS[word.lower()] + (token["call"] or "")
        if token["call"]:
            if word not in FUNCTIONS:
                raise Mistake(f"Formulas have no function {word!r}. {suggest(word, FUNCTIONS)}")
            return token[0]
        if token["curly"] is not None:
            return repr(token["curly"])
        if token["literal"]:
            return token[0].replace("\\", "\\\\")
        if name := word or token["quoted"]:
            key = f"_{len(self.stand_ins)}"
            self.stand_ins[key] = name.replace("``", "`")
            return f" {key} "
        return "**" if token["caret"] else " "

    def _refusal(self, reason: str) -> Mistake:
        return Mistake(f"The formula {shorten(self.text, 60)!r} {reason}.")

    def _compile(self, node: ast.expr, depth: int) -> Callable[[Mapping[str, Any]], Any]:
        """A function that works out this part of the formula from the values of its names."""
        if depth > MAX_DEPTH:
            raise self._refusal(f"is over the limit of {MAX_DEPTH} operations deep")
        if isinstance(node, ast.Name) and node.id in self.stand_ins:
            return operator.itemgetter(self.stand_ins[node.id])
        function, operands = self._operation(node)
        parts = [self._compile(operand, depth + 1) for operand in operands]
        return lambda values: np.asarray(function(*(part(values) for part in parts)))

    def _operation(self, node: ast.expr) -> tuple[Callable[..., Any], list[ast.expr]]:
        """The function that a node stands for, and its operands. This is the allow-list."""
        match node:
            case ast.Constant(str() | int() | float() as value):
                return partial(_array, value), []
            case ast.UnaryOp(ast.Not(), operand):
                return _not, [operand]
            case ast.UnaryOp(op, operand) if type(op) in _ARITHMETIC:
                return _of_numbers(_ARITHMETIC[type(op)]), [operand]
            case ast.BinOp(left, ast.Sub(), right):
                return _subtract, [left, right]
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return _of_numbers(_ARITHMETIC[type(sign)]), [left, right]
            case ast.BoolOp(ast.And(), conditions):
                return _all, conditions
            case ast.BoolOp(_, conditions):
                return lambda *values: _not(_all(*map(_not, values))), conditions
            case ast.Compare(left, [ast.NotIn()], [ast.List(choices) | ast.Tuple(choices)]):
                return _not_in, [left, *choices]
            case ast.Compare(left, [ast.In()], [ast.List(choices) | ast.Tuple(choices)]):
                return lambda *values: _not(_not_in(*values)), [left, *choices]
            case ast.Compare(left, signs, rest) if all(type(one) in _COMPARISONS for one in signs):
                compares = [_COMPARISONS[type(one)] for one in signs]
                return lambda *sides: _all(*map(_compare, compares, sides, sides[1:])), [
                    left,
                    *rest,
                ]
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                function, takes = FUNCTIONS[name]
                if len(arguments) not in takes:
                    given = count(arguments, "value")
                    raise self._refusal(f"gives {name} {given}, where it takes {takes[-1]}")
                return function if name in _OF_ANY_KIND else _of_numbers(function), arguments
        raise self._refusal(
            "may hold only names, numbers, quoted text, + - * / // % ^, comparisons, "
            "and, or, not, `in [a, b]` and functions such as log(x)"
        )

    def __call__(self, values: Mapping[str, Any]) -> Any:
        """An array of floats, or of text or dates; without dimensions if no name is a column."""
        if absent := other_than(self.names, values):
            raise self._refusal(f"has no value for {absent[0]!r}")
        known = {**CONSTANTS, **values}
        used = self.names + self.constants
        try:
            with np.errstate(all="ignore"):
                return self._evaluate({name: _array(known[name]) for name in used})
        except (TypeError, ValueError, OverflowError) as error:
            raise self._refusal(f"cannot be worked out: {str(error).rstrip('.')}") from error
