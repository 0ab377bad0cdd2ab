"""Formulas such as `GDP / Population`: parsed, held to an allow-list and worked out row by row.

Nothing is passed to `eval`. Every number is a float, so no power can grow without bound. True and
false are 1 and 0, and whatever depends on a gap is a gap.
"""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from assay.errors import Mistake, suggest
from assay.text import count, shorten

MAX_LENGTH = 5000
MAX_DEPTH = 100
CONSTANTS = {"pi": np.pi, "e": np.e}
_WORDS = {"true": "True", "false": "False"} | {word: word for word in ("and", "or", "not", "in")}
_TRUTHS = {"true": "1", "false": "0"}
_TOKEN = re.compile(
    r"""(?P<literal>'[^']*'|"[^"]*"|\d[\d_]*\.?\d*(?:[eE][-+]?\d+)?)"""
    r"|[‘“](?P<curly>[^’”]*)[’”]|`(?P<quoted>[^`]+)`|(?P<word>[^\W\d][\w.]*)(?P<call>\s*\()?|(?P<caret>\^)|\s+"
)


def _is_text(value: Any) -> bool:
    return value.dtype.kind == "O"


def _unless_gap(result: Any, *sources: Any) -> Any:
    for source in sources:
        result = np.where(pd.isna(source), np.nan, result)
    return np.asarray(result)


def _where(condition: Any, yes: Any, no: Any) -> Any:
    return _unless_gap(np.where(as_numbers(condition) != 0, yes, no), condition)


def _contains(text: Any, part: Any) -> Any:
    return _unless_gap(np.vectorize(lambda a, b: str(b) in str(a), [float])(text, part), text)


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
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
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
        self._check(self.tree, 0)
        # Anywhere but in e^x, e is a name like a, b, c and d.
        bases = set(re.findall(r"(_\d+) +\*\*", source))
        variable = {name for key, name in self.stand_ins.items() if name != "e" or key not in bases}
        used = dict.fromkeys(self.stand_ins.values())
        self.names = [name for name in used if name in variable - {"pi"}]
        self.constants = [name for name in used if name not in self.names]

    def _rewrite(self, token: re.Match[str]) -> str:
        word = token["word"]
        if word and word.lower() in _WORDS:
            return _WORDS[word.lower()] + (token["call"] or "")
        if token["call"] and word not in FUNCTIONS:
            raise Mistake(f"Formulas have no function {word!r}. {suggest(word, FUNCTIONS)}")
        if token["call"]:
            return token[0]
        if token["curly"] is not None:
            return repr(token["curly"])
        if token["literal"]:
            return token[0].replace("\\", "\\\\")
        if name := word or token["quoted"]:
            key = f"_{len(self.stand_ins)}"
            self.stand_ins[key] = name
            return f" {key} "
        return "**" if token["caret"] else " "

    def _refusal(self, reason: str) -> Mistake:
        return Mistake(f"The formula {shorten(self.text, 60)!r} {reason}.")

    def _check(self, node: ast.expr, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._refusal(f"is over the limit of {MAX_DEPTH} operations deep")
        parts: list[ast.expr]
        match node:
            case ast.Constant(value=str() | int() | float()):
                parts = []
            case ast.Name(id=key) if key in self.stand_ins:
                parts = []
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Not()):
                parts = [node.operand]
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                parts = [node.left, node.right]
            case ast.BoolOp():
                parts = node.values
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.List() | ast.Tuple()]):
                parts = [node.left, *node.comparators[0].elts]  # type: ignore[attr-defined]
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                parts = [node.left, *node.comparators]
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS:
                parts, takes = node.args, FUNCTIONS[name][1]
                if len(parts) not in takes:
                    given = count(len(parts), "value")
                    raise self._refusal(f"gives {name} {given}, where it takes {takes[-1]}")
            case _:
                raise self._refusal(
                    "may hold only names, numbers, quoted text, + - * / // % ^, comparisons, "
                    "and, or, not, `in [a, b]` and functions such as log(x)"
                )
        for part in parts:
            self._check(part, depth + 1)

    def __call__(self, values: Mapping[str, Any]) -> Any:
        """An array of floats, or of text or dates; without dimensions if no name is a column."""
        found = {}
        for name in dict.fromkeys(self.stand_ins.values()):
            if name in self.names and name not in values:
                raise self._refusal(
                    f"has no value for {name!r}. {suggest(name, values)}".rstrip(".")
                )
            found[name] = _array(values[name] if name in values else CONSTANTS[name])
        try:
            with np.errstate(all="ignore"):
                by_key = {key: found[name] for key, name in self.stand_ins.items()}
                return np.asarray(_work_out(self.tree, by_key))
        except (TypeError, ValueError, OverflowError) as error:
            raise self._refusal(f"cannot be worked out: {str(error).rstrip('.')}") from error


def _array(value: Any) -> Any:
    array = np.asarray(float(value) if isinstance(value, int) else value)
    kind = array.dtype.kind
    return array if kind == "M" else array.astype(float if kind in "iufb" else object, copy=False)


def as_numbers(value: Any) -> Any:
    """Floats as they are, and the words true and false as 1 and 0."""
    if _is_text(value) and _is_boolean(value):
        return _each_word(value, lambda word: float(_TRUTHS[word.lower()]), np.nan)
    if value.dtype.kind != "f":
        raise TypeError(f"it has {'text' if _is_text(value) else 'a date'} where it needs a number")
    return value


def _is_boolean(text: Any) -> bool:
    return all(pd.isna(word) or str(word).lower() in _TRUTHS for word in pd.unique(text.ravel()))


def _each_word(text: Any, change: Callable[[str], Any], gap: Any) -> Any:
    codes, words = pd.factorize(text.ravel())
    changed = np.array([*(change(str(word)) for word in words), gap], object)
    return np.asarray(changed[codes].reshape(text.shape), None if gap == "" else float)


def _work_out(node: Any, values: Mapping[str, Any]) -> Any:
    def of(part: ast.expr) -> Any:
        return np.asarray(_work_out(part, values))

    match node:
        case ast.Constant():
            return _array(node.value)
        case ast.Name():
            return values[node.id]
        case ast.UnaryOp(op=ast.Not()):
            return _not(of(node.operand))
        case ast.UnaryOp():
            return as_numbers(of(node.operand)) * (-1 if isinstance(node.op, ast.USub) else 1)
        case ast.BinOp():
            return _calculate(node.op, of(node.left), of(node.right))
        case ast.BoolOp(op=ast.And()):
            return _all(map(of, node.values))
        case ast.BoolOp():
            return _not(_all(_not(of(part)) for part in node.values))
        case ast.Compare(ops=[ast.In() | ast.NotIn() as op]):
            choices = node.comparators[0].elts  # type: ignore[attr-defined]
            absent = _is_absent(of(node.left), list(map(of, choices)))
            return absent if isinstance(op, ast.NotIn) else _not(absent)
        case ast.Compare():
            sides = zip(node.ops, [node.left, *node.comparators], node.comparators, strict=False)
            return _all(_compare(op, of(left), of(right)) for op, left, right in sides)
    arguments = map(of, node.args)
    name = node.func.id
    return FUNCTIONS[name][0](*(arguments if name in _OF_ANY_KIND else map(as_numbers, arguments)))


def _not(condition: Any) -> Any:
    return _unless_gap(as_numbers(condition) == 0, condition)


def _all(conditions: Any) -> Any:
    """False if any is false, even beside a gap; otherwise a gap if any is one."""
    result = np.asarray(1.0)
    for condition in map(as_numbers, conditions):
        result = np.where((result == 0) | (condition == 0), 0, _unless_gap(result, condition))
    return result


def _is_absent(value: Any, choices: list[Any]) -> Any:
    rows: Any = ...
    if value.ndim == 1 and not any(choice.ndim for choice in choices):
        rows, value = pd.factorize(value, use_na_sentinel=False)  # each distinct value once
    absent = _all(_compare(ast.NotEq(), value, choice) for choice in choices)
    return absent[rows] if choices else absent


def _calculate(op: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(op, ast.Sub) and "M" in (left.dtype.kind, right.dtype.kind):
        return (_dates(left) - _dates(right)) / np.timedelta64(1, "D")
    return _ARITHMETIC[type(op)](as_numbers(left), as_numbers(right))


def _dates(value: Any) -> Any:
    # NumPy would take any number for a moment of 1970.
    if value.dtype.kind == "f" or (_is_text(value) and value.ndim):
        raise TypeError("a date goes with another date, written as '2020-12-31'")
    return value.astype("datetime64[us]")


def _compare(op: ast.cmpop, left: Any, right: Any) -> Any:
    compare = _COMPARISONS[type(op)]
    if "M" in (left.dtype.kind, right.dtype.kind):
        return _unless_gap(compare(_dates(left), _dates(right)), left, right)
    texts = list(filter(_is_text, (left, right)))
    if not texts or (len(texts) == 1 and _is_boolean(texts[0])):
        return _unless_gap(compare(as_numbers(left), as_numbers(right)), left, right)
    if _is_text(left) != _is_text(right) and not isinstance(op, ast.Eq | ast.NotEq):
        raise TypeError("text cannot be put in order with a number")
    return _unless_gap(compare(_words(left), _words(right)), left, right)


def _words(value: Any) -> Any:
    if _is_text(value):
        return _each_word(value, lambda word: _TRUTHS.get(word.lower(), word), "")
    if value.ndim:
        raise TypeError("it compares a column of numbers with text. Take the quotes away")
    return np.asarray(f"{value:.15g}", object)  # a category such as 2 is the text '2'
