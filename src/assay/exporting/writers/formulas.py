"""A formula as the expression that pandas and NumPy would be given."""

import ast
import re
from collections.abc import Collection, Mapping
from itertools import pairwise

from assay.exporting.layout import Code, literal
from assay.formulas import Formula

_IN_NUMPY = {"ln": "log", "min": "minimum", "max": "maximum"}
_METHODS = {
    "missing": "({}).isna()",
    "contains": "({}).str.contains({}, regex=False)",
    "sigmoid": "1 / (1 + np.exp(-({})))",
    "where": "np.where({}, {}, {})",
}


def expression(
    text: str, values: Mapping[str, str], dates: Collection[str] = (), missing: Collection[str] = ()
) -> Code:
    """The formula in Python.

    Args:
        values: The code for each name.
        dates: The names that hold dates, whose difference is a number of days.
        missing: The names with missing values, for which a comparison is neither true nor false.

    >>> print(expression("not 1 < a^2 <= (b - 1) * pi", {"a": "x", "b": "y"}))
    ~((1 < x ** 2) & (x ** 2 <= (y - 1) * np.pi))
    """
    formula = Formula(text)
    names = formula.stand_ins

    def uses(node: ast.AST, chosen: Collection[str]) -> list[str]:
        return [
            one.id
            for one in ast.walk(node)
            if isinstance(one, ast.Name) and names.get(one.id) in chosen
        ]

    def condition(code: str, node: ast.AST) -> str:
        unknown = " | ".join(f"{key}.isna()" for key in uses(node, missing))
        return f'({code}).astype("boolean").mask({unknown})' if unknown else f"({code})"

    def write(node: ast.AST) -> str:
        """With brackets around every operation."""
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return f"(~{write(node.operand)})"
            case ast.UnaryOp():
                return f"({_sign(node.op)}{write(node.operand)})"
            case ast.BinOp(op=ast.Sub()) if any(
                isinstance(side, ast.Name) and names[side.id] in dates
                for side in (node.left, node.right)
            ):
                later, earlier = (
                    f"pd.to_datetime({write(side)})" for side in (node.left, node.right)
                )
                return f"(({later} - {earlier}) / pd.Timedelta(days=1))"
            case ast.BinOp():
                return f"({write(node.left)} {_sign(node.op)} {write(node.right)})"
            case ast.BoolOp():
                sign = " & " if isinstance(node.op, ast.And) else " | "
                return f"({sign.join(map(write, node.values))})"
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[choices]):
                found = condition(f"{write(node.left)}.isin({ast.unparse(choices)})", node)
                return f"({'~' * isinstance(op, ast.NotIn)}{found})"
            case ast.Compare():
                sides = pairwise(map(write, [node.left, *node.comparators]))
                each = (
                    f"({a} {_sign(op)} {b})" for op, (a, b) in zip(node.ops, sides, strict=True)
                )
                return condition(" & ".join(each), node)
            case ast.Call(func=ast.Name(id=name)):
                arguments = list(map(write, node.args))
                if name == "where" and uses(node.args[0], missing):
                    made = f"np.where({arguments[0]}.fillna(False), {', '.join(arguments[1:])})"
                    return f"pd.Series({made}, data.index).where({arguments[0]}.notna())"
                if name in _METHODS:
                    made = _METHODS[name].format(*arguments)
                    return condition(made, node) if name == "contains" else f"({made})"
                return f"np.{_IN_NUMPY.get(name, name)}({', '.join(arguments)})"
        return ast.unparse(node)

    def with_value(token: re.Match[str]) -> str:
        if name := names.get(token[0]):
            return values.get(name, f"np.{name}")
        return literal(ast.literal_eval(token[0]))

    tidy = ast.unparse(ast.parse(write(formula.tree)))  # without the needless brackets
    return Code(re.sub(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b_\d+""", with_value, tidy))


def _sign(operator: ast.AST) -> str:
    """Such as `<=`."""
    return _SIGNS[type(operator).__name__]


_SIGNS = {
    "Add": "+",
    "Sub": "-",
    "Mult": "*",
    "Div": "/",
    "FloorDiv": "//",
    "Mod": "%",
    "Pow": "**",
}
_SIGNS |= {"Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">="}
_SIGNS |= {"USub": "-", "UAdd": "+"}
