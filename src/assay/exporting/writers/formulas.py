"""A formula as the expression that pandas and NumPy would be given."""

import ast
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from assay.exporting.layout import Code, literal
from assay.formulas import Formula

_FUNCTIONS = {  # any other is NumPy's, under its own name
    "ln": "np.log({})",
    "min": "np.minimum({})",
    "max": "np.maximum({})",
    "missing": "{}.isna()",
    "sigmoid": "1 / (1 + np.exp(-{}))",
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

    def with_value(token: re.Match[str]) -> str:
        if name := names.get(token[0]):
            return values.get(name, f"np.{name}")
        return literal(ast.literal_eval(token[0]))

    code = ast.unparse(_Rewriter(names, dates, missing).visit(formula.tree))
    return Code(re.sub(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b_\d+""", with_value, code))


@dataclass
class _Rewriter(ast.NodeTransformer):
    """Rewrites the parts of a formula that pandas spells differently, the innermost first."""

    names: Mapping[str, str]  # by the name that stands in for each in the tree
    dates: Collection[str]
    missing: Collection[str]

    def visit(self, node: ast.AST) -> ast.AST:
        code = self._in_pandas(self.generic_visit(node))
        return ast.parse(code, mode="eval").body if code else node

    def _in_pandas(self, node: ast.AST) -> str | None:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return f"~{_code(operand)}"
            case ast.BinOp(left, ast.Sub(), right) if self._is_date(left) or self._is_date(right):
                difference = f"pd.to_datetime({_code(left)}) - pd.to_datetime({_code(right)})"
                return f"({difference}) / pd.Timedelta(days=1)"
            case ast.BoolOp(op, conditions):
                return ("&" if isinstance(op, ast.And) else "|").join(map(_code, conditions))
            case ast.Compare(left, [ast.In() | ast.NotIn() as op], [choices]):
                found = self._condition(f"{_code(left)}.isin({_code(choices)})", node)
                return "~" * isinstance(op, ast.NotIn) + found
            case ast.Compare(left, signs, rest):
                each = map(_comparison, [left, *rest], signs, rest)
                return self._condition("&".join(each), node)
            case ast.Call(ast.Name("where"), [test, yes, no]) if self._missing_mask(test):
                chosen = f"np.where({_code(test)}.fillna(False), {_code(yes)}, {_code(no)})"
                return f"pd.Series({chosen}, data.index).where({_code(test)}.notna())"
            case ast.Call(ast.Name("contains"), [text, part]):
                found = f"{_code(text)}.str.contains({_code(part)}, regex=False)"
                return self._condition(found, node)
            case ast.Call(ast.Name(name), arguments):
                template = _FUNCTIONS.get(name, f"np.{name}({{}})")
                return template.format(", ".join(map(_code, arguments)))
        return None

    def _is_date(self, node: ast.AST) -> bool:
        return self.names.get(ast.unparse(node)) in self.dates

    def _missing_mask(self, node: ast.AST) -> str:
        """The code for whether a row lacks a value that this uses; empty if none does."""
        used = dict.fromkeys(re.findall(r"\b_\d+", ast.unparse(node)))
        return "|".join(f"{key}.isna()" for key in used if self.names.get(key) in self.missing)

    def _condition(self, code: str, node: ast.AST) -> str:
        is_missing = self._missing_mask(node)
        return f'({code}).astype("boolean").mask({is_missing})' if is_missing else code


def _code(node: ast.AST) -> str:
    """In brackets, which the tree then drops where they are needless."""
    return f"({ast.unparse(node)})"


def _comparison(left: ast.expr, sign: ast.cmpop, right: ast.expr) -> str:
    return _code(ast.Compare(left, [sign], [right]))
