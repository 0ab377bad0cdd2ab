"""A formula as the expression that pandas and NumPy would be given."""

import ast
from collections.abc import Mapping
from typing import Any

from assay.exporting.layout import literal
from assay.formulas import Formula

_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SIGNS |= {ast.Mod: "%", ast.Pow: "**", ast.And: "&", ast.Or: "|", ast.Eq: "==", ast.NotEq: "!="}
_SIGNS |= {ast.FloorDiv: "//", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "//": 2, "%": 2, "**": 4}
COMPARISON, SIGN, ATOM = 0, 3, 5
_IN_NUMPY = {"ln": "log", "min": "minimum", "max": "maximum"}


def expression(text: str, values: Mapping[str, str]) -> str:
    """With this code for each name.

    >>> print(expression("not 1 < a^2 <= (b - 1) * pi", {"a": "x", "b": "y"}))
    ~((1 < x ** 2) & (x ** 2 <= (y - 1) * np.pi))
    """
    formula = Formula(text)
    code = {key: values.get(name, f"np.{name}") for key, name in formula.stand_ins.items()}

    def inside(node: Any, least: int) -> str:
        written, binding = write(node)
        return written if binding >= least else f"({written})"

    def write(node: Any) -> tuple[str, int]:
        match node:
            case ast.Constant():
                return literal(node.value), ATOM
            case ast.Name():
                return code[node.id], ATOM
            case ast.UnaryOp(
                op=ast.Not(), operand=ast.Call(func=ast.Name(id="missing"), args=[one])
            ):
                return f"{inside(one, ATOM)}.notna()", ATOM
            case ast.UnaryOp():
                sign = {ast.Not: "~", ast.USub: "-"}.get(type(node.op), "")
                return sign + inside(node.operand, SIGN), SIGN
            case ast.BinOp():
                binding = _BINDING[sign := _SIGNS[type(node.op)]]
                left = inside(node.left, ATOM if sign == "**" else binding)
                return f"{left} {sign} {inside(node.right, binding + 1)}", binding
            case ast.BoolOp():
                parts = (inside(part, SIGN) for part in node.values)
                return f" {_SIGNS[type(node.op)]} ".join(parts), COMPARISON
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op]):
                choices = ", ".join(inside(one, 0) for one in node.comparators[0].elts)  # type: ignore[attr-defined]
                found = f"{inside(node.left, ATOM)}.isin([{choices}])"
                return (found, ATOM) if isinstance(op, ast.In) else (f"~{found}", SIGN)
            case ast.Compare():
                sides = zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                )
                each = [f"{inside(a, 1)} {_SIGNS[type(op)]} {inside(b, 1)}" for a, op, b in sides]
                return f"({') & ('.join(each)})" if len(each) > 1 else each[0], COMPARISON
        name, (first, *others) = node.func.id, node.args
        if name == "missing":
            return f"{inside(first, ATOM)}.isna()", ATOM
        if name == "contains":
            return f"{inside(first, ATOM)}.str.contains({inside(others[0], 0)}, regex=False)", ATOM
        if name == "sigmoid":
            return f"1 / (1 + np.exp(-{inside(first, SIGN)}))", _BINDING["/"]
        return f"np.{_IN_NUMPY.get(name, name)}({', '.join(inside(a, 0) for a in node.args)})", ATOM

    return inside(formula.tree, 0)
