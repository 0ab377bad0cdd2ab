"""Our own classes and functions as source for a script, with all that they use and no types."""

import ast
import builtins
import inspect
import re
import symtable
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from itertools import accumulate

# These lines serve assay's own checks and lazy loading, and a script has neither.
_LEFT_OUT = ("_parameter_constraints", "self._validate_params()", "keras = load_keras()")
_STAND_INS = {r"\bMistake\(": "ValueError(", r"load_keras\(\)": "keras", r"  # type: ignore.*": ""}


class NeedsAssay(Exception):
    """What is to be printed cannot be had from the libraries alone."""


@dataclass
class Definitions:
    sources: dict[str, str] = field(default_factory=dict)  # each after those that it uses
    imports: dict[str, str] = field(default_factory=dict)  # the statement that gives each name

    def add(self, module: str, name: str, started: tuple[str, ...] = ()) -> None:
        if name in self.sources or name in started or name == "keras":
            return
        text, nodes = _top_level(module)
        node = nodes.get(name)
        if isinstance(node, ast.Import | ast.ImportFrom):
            alias = next(one for one in node.names if (one.asname or one.name) == name)
            home = getattr(node, "module", None)
            if home and home.split(".")[0] == "assay":
                self.add(home, alias.name, started)
            else:
                self.imports[name] = f"{f'from {home} ' if home else ''}import {ast.unparse(alias)}"
            return
        if node is None:  # a whole module of ours
            raise NeedsAssay(name)
        source = _untyped(text, node)
        for used in sorted(free_names(source)):
            self.add(module, used, (*started, name))
        self.sources[name] = source


def free_names(source: str) -> set[str]:
    """Those that the code uses and does not define."""

    def scopes(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
        yield table
        for child in table.get_children():
            yield from scopes(child)

    top = symtable.symtable(source, "script", "exec")
    symbols = (symbol for scope in scopes(top) for symbol in scope.get_symbols())
    used = {one.get_name() for one in symbols if one.is_global() and one.is_referenced()}
    defined = {one.get_name() for one in top.get_symbols() if one.is_assigned()}
    return used - defined - {*vars(builtins), "__file__"}


@cache
def _top_level(module: str) -> tuple[str, dict[str, ast.stmt]]:
    text, nodes = inspect.getsource(import_module(module)), dict[str, ast.stmt]()
    for node in ast.parse(text).body:
        match node:
            case ast.Import() | ast.ImportFrom():
                names = [alias.asname or alias.name for alias in node.names]
            case ast.FunctionDef() | ast.ClassDef():
                names = [node.name]
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                names = [one.id for one in ast.walk(target) if isinstance(one, ast.Name)]
            case _:
                names = []
        nodes |= dict.fromkeys(names, node)
    return text, nodes


def _untyped(text: str, top: ast.stmt) -> str:
    """Cut from the text, and not made from the tree, which has lost the comments."""
    content = text.encode()  # the tree counts bytes
    lines = [0, 0, *accumulate(map(len, content.splitlines(keepends=True)))]

    def start(node: ast.expr | ast.arg) -> int:
        return lines[node.lineno] + node.col_offset

    def end(node: ast.expr) -> int:
        return lines[node.end_lineno or 0] + (node.end_col_offset or 0)

    def whole(node: ast.stmt) -> tuple[int, int]:
        first = min(one.lineno for one in [node, *getattr(node, "decorator_list", [])])
        return lines[first], lines[(node.end_lineno or 0) + 1]

    def cuts(node: ast.AST, has_fields: bool) -> Iterator[tuple[int, int, bytes]]:
        if isinstance(node, ast.stmt) and node is not top and _is_left_out(node, has_fields):
            yield *whole(node), b""
            return
        if isinstance(node, ast.arg) and node.annotation:
            first, last = start(node) + len(node.arg), end(node.annotation)
            yield (first, last + 3, b"=") if content[last:][:3] == b" = " else (first, last, b"")
        elif isinstance(node, ast.FunctionDef) and node.returns:
            yield content.rindex(b" ->", 0, start(node.returns)), end(node.returns), b""
        elif isinstance(node, ast.AnnAssign):
            yield end(node.target), end(node.annotation), b": object" if has_fields else b""
        for child in ast.iter_child_nodes(node):
            yield from cuts(child, _has_fields(node))

    (done, last), pieces = whole(top), []
    for first, after, instead in sorted(cuts(top, False)):
        pieces += [content[done:first], instead]
        done = after
    source = b"".join([*pieces, content[done:last]]).decode()
    for pattern, stand_in in _STAND_INS.items():
        source = re.sub(pattern, stand_in, source)
    source = re.sub(r"(def \w+\()\n +(.{0,70})\n *\):", r"\1\2):", source)
    return re.sub(r"\n{3,}", "\n\n", source).strip()


def _has_fields(node: ast.AST) -> bool:
    if not isinstance(node, ast.ClassDef):
        return False
    return bool(node.decorator_list) or "NamedTuple" in map(ast.unparse, node.bases)


def _is_left_out(node: ast.stmt, has_fields: bool) -> bool:
    if isinstance(node, ast.FunctionDef):  # a script has no State to call it with
        return any(one.arg == "state" for one in node.args.args)
    if isinstance(node, ast.AnnAssign) and node.value is None:
        return not has_fields
    return ast.unparse(node).startswith(_LEFT_OUT)
