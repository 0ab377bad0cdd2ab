"""Our own classes and functions as source for a script, with all that they use and no types."""

import ast
import builtins
import inspect
import re
import symtable
from collections import defaultdict
from functools import cache
from importlib import import_module

from assay.exporting.layout import wrapped

# These lines serve assay's own checks and lazy loading, and a script has neither.
_LEFT_OUT = (
    "_parameter_constraints",
    "self._validate_params()",
    "keras = load_keras()",
    "require(",
)
_STAND_INS = {r"\bMistake\(": "ValueError(", r"load_keras\(\)": "keras", r"  # type: ignore.*": ""}
_NO_PROGRESS_BAR = "def track(items, *_):\n    return items"


class NeedsAssay(Exception):
    """What is to be written cannot be had from the libraries alone."""


class Definitions:
    """The source of each of our names that a script uses, and the import of each other name."""

    def __init__(self) -> None:
        self.sources = {"track": _NO_PROGRESS_BAR}  # each after those that it uses
        self.imports = {"keras": "import keras"}

    def add(self, module: str, name: str, started: tuple[str, ...] = ()) -> None:
        """Add what this name means in one of our modules, and all that it uses."""
        if name in (*started, "keras", "track"):
            return
        nodes = _top_level(module)[name]
        if nodes and isinstance(node := nodes[0], ast.Import | ast.ImportFrom):
            alias = next(one for one in node.names if (one.asname or one.name) == name)
            home = getattr(node, "module", "")
            if home.startswith("assay"):
                self.add(home, alias.name, started)
            else:
                self.imports[name] = f"{home and f'from {home} '}import {ast.unparse(alias)}"
            return
        source = "\n".join(_without_types(module, one) for one in nodes)
        # A whole module of ours, a late import of one, or a second meaning of the name.
        if not source or "from assay" in source or self.sources.get(name, source) != source:
            raise NeedsAssay(f"{module}.{name}")
        if name not in self.sources:
            for used in sorted(free_names(source)):
                self.add(module, used, (*started, name))
            self.sources[name] = source

    def needed_for(self, names: set[str]) -> dict[str, str]:
        """The sources of these names and of all that they use, in the order that Python needs."""
        for name in reversed(self.sources):
            if name in names:
                names = names | free_names(self.sources[name])
        return {name: source for name, source in self.sources.items() if name in names}


def free_names(source: str) -> set[str]:
    """The names that the code uses and does not define."""
    scopes = [symtable.symtable(source, "script", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
    symbols = (symbol for scope in scopes for symbol in scope.get_symbols())
    used = {one.get_name() for one in symbols if one.is_global() and one.is_referenced()}
    defined = {one.get_name() for one in scopes[0].get_symbols() if one.is_local()}
    return used - defined - {*vars(builtins), "__file__"}


@cache
def _top_level(module: str) -> dict[str, list[ast.stmt]]:
    """The statements that give each of the module's names."""
    nodes = defaultdict(list)
    for node in ast.parse(inspect.getsource(import_module(module))).body:
        for symbol in symtable.symtable(ast.unparse(node), module, "exec").get_symbols():
            if symbol.is_local():
                nodes[symbol.get_name()].append(node)
    return nodes


@cache
def _without_types(module: str, top: ast.stmt) -> str:
    """A statement's source. It is cut from the text, since the tree has lost the comments."""
    lines = ["", *inspect.getsourcelines(import_module(module))[0]]  # numbered from 1
    fields = top.body if isinstance(top, ast.ClassDef) else []  # a dataclass needs their types

    def put(first: int, last: int, text: str = "") -> None:
        lines[first : last + 1] = [text, *[""] * (last - first)]

    for node in reversed(list(ast.walk(top))):  # the innermost first
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.stmt) and node is not top and _is_left_out(node):
            put(_first_line(node), node.end_lineno or 0)
        elif isinstance(node, ast.FunctionDef):
            header = f"{' ' * node.col_offset}def {node.name}({ast.unparse(node.args)}):"
            put(node.lineno, node.body[0].lineno - 1, "\n".join([*wrapped(header), ""]))
        elif isinstance(node, ast.AnnAssign):
            line = lines[node.lineno]
            kind = ": object" if node in fields or not node.value else ""
            target = line.partition(":")[0]
            rest = line[node.annotation.end_col_offset :]
            lines[node.lineno] = target + kind + rest
    source = "".join(lines[_first_line(top) : (top.end_lineno or 0) + 1])
    for pattern, stand_in in _STAND_INS.items():
        source = re.sub(pattern, stand_in, source)
    return re.sub(r"\n{3,}", "\n\n", source).strip()


def _first_line(node: ast.stmt) -> int:
    return min(one.lineno for one in [node, *getattr(node, "decorator_list", [])])


def _is_left_out(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef):  # a script has no State to call it with
        return any(one.arg == "state" for one in node.args.args)
    return ast.unparse(node).startswith(_LEFT_OUT)
