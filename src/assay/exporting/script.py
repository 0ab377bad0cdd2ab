"""The text and the code that are being written, and the .py or .ipynb file that they make."""

import inspect
import json
import re
import sys
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module, metadata
from itertools import count
from pathlib import Path
from typing import Any, Literal

from assay.exporting.definitions import Definitions, free_names
from assay.exporting.layout import WIDTH, Code, literal, wrapped
from assay.runs import files

_USUAL = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
    "keras": "import keras",
    "assay": "import assay",
    "layers": "from keras import layers",
    "Path": "from pathlib import Path",
    "Image": "from PIL import Image",
    "KneeLocator": "from kneed import KneeLocator",
    "linregress": "from scipy.stats import linregress",
    "Polynomial": "from numpy.polynomial import Polynomial",
}
_SCIKIT_LEARN = (
    "base pipeline metrics model_selection preprocessing decomposition datasets dummy linear_model"
)
_PACKAGES = {"sklearn": "scikit-learn", "PIL": "pillow", "keras": "tensorflow"}


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "markdown", "sentences", "list", "code"]
    text: str  # of a list, an item on each line


class Script:
    def __init__(self, file: Path, title: str) -> None:
        self.file, self.title = file, " ".join(title.split())
        self.is_notebook = file.suffix.lower() == ".ipynb"
        self.blocks: list[Block] = []
        self.definitions = Definitions()
        self.engines: set[str] = set()  # packages that it needs and does not import
        self.switches: set[str] = set()  # imported only for what that turns on
        self.needs: list[Path] = []  # the files and folders that it reads
        self.made: list[Path] = []  # those of them that were written for it
        self.has_dollars = False
        # What the code that was checked has made. Only that which shapes the table is run here.
        self.values: dict[str, Any] = {"HERE": file.parent}

    def heading(self, text: str) -> None:
        self.blocks.append(Block("heading", " ".join(text.split())))

    def notes(self, markdown: str | None) -> None:
        if markdown:
            self.blocks.append(Block("markdown", str(markdown).strip()))

    def say(self, *sentences: str) -> None:
        if text := " ".join(" ".join(sentences).split()):
            self.blocks.append(Block("sentences", text))

    def items(self, sentences: Iterable[str]) -> None:
        if text := "\n".join(" ".join(one.split()) for one in sentences):
            self.blocks.append(Block("list", text))

    def code(self, *parts: str) -> None:
        """Each part is a line, or lines that are indented as they stand in our own source."""
        text, last = _laid_out(parts), self.blocks[-1]
        only_prepares = last.kind == "code" and not re.search(r"print\(|show\(|^class ", last.text)
        if only_prepares and not text.startswith(("class ", "def ")):
            gap = "\n\n" if "\n" in last.text.rpartition("\n\n")[2] else "\n"
            text = self.blocks.pop().text + gap + text
        self.blocks.append(Block("code", text))

    def run(self, *parts: str) -> None:
        """Code whose values later code is checked with."""
        self._execute(_laid_out(parts), self.values)
        self.code(*parts)

    def first_that(self, holds: Callable[[dict[str, Any]], Any], ways: Iterable[list[str]]) -> bool:
        """Write the first, and so the plainest, of these ways that makes what the run had."""
        for way in ways:
            values = {
                name: value.copy(deep=False) if hasattr(value, "columns") else value
                for name, value in self.values.items()
            }
            try:
                self._execute(_laid_out(way), values)
                if not holds(values):
                    continue
            except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError):
                continue  # this way does not suit these columns
            self.values = values
            self.code(*way)
            return True
        return False

    def _execute(self, code: str, values: dict[str, Any]) -> None:
        """Safe for a stranger's run: it is our own code, and the run gives it only literals."""
        wanted = self._with_definitions(free_names(code) - values.keys())
        statements = [self.definitions.sources.get(name) or self._import(name) for name in wanted]
        with warnings.catch_warnings(action="ignore"):
            exec("\n".join([*statements, code]), values)

    def _with_definitions(self, names: set[str]) -> list[str]:
        """These names and all that their definitions use, in the order that Python needs."""
        sources = self.definitions.sources
        for name in reversed(sources):
            if name in names:
                names = names | free_names(sources[name])
        return [*sorted(names - sources.keys()), *(name for name in sources if name in names)]

    def define(self, ours: Any) -> str:
        """The name of a class or function of ours, whose source the script will hold."""
        self.definitions.add(ours.__module__, ours.__name__)
        return str(ours.__name__)

    def _import(self, name: str) -> str:
        if known := self.definitions.imports.get(name) or _USUAL.get(name):
            return known
        modules = (f"sklearn.{one}" for one in [*_SCIKIT_LEARN.split(), "frozen", "utils"])
        home = next(module for module in modules if hasattr(import_module(module), name))
        return f"from {home} import {name}"

    def path(self, path: Path) -> Code:
        """From the script's own folder where it lies in that, so that both can move together."""
        self.needs.append(path)
        if path.is_relative_to(self.file.parent):
            return Code(f"HERE / {literal(path.relative_to(self.file.parent).as_posix())}")
        return Code(f"Path({literal(str(path))})")

    def near(self, path: Path) -> Path:
        """A file from outside the script's folder is copied into it. A folder stays where it is."""
        path = path.parent.resolve() / path.name
        if path.is_dir() or path.is_relative_to(self.file.parent):
            return path
        return self.beside(path.name, path.read_bytes())

    def beside(self, name: str, content: bytes) -> Path:
        """A file with this content in the script's folder. No other file is ever replaced."""
        stem, dot, endings = name.partition(".")
        for attempt in count(1):
            path = self.file.with_name(name if attempt == 1 else f"{stem}_{attempt}{dot}{endings}")
            if path == self.file or path.is_symlink():
                continue
            if not path.exists():
                files.write(path, content)
                self.made.append(path)
            is_as_long = path.is_file() and path.stat().st_size == len(content)
            if is_as_long and path.read_bytes() == content:
                break
        return path

    def content(self, opening: list[Block]) -> str:
        body = "\n".join(block.text for block in self.blocks if block.kind == "code")
        names = self._with_definitions(free_names(body))
        sources = [self.definitions.sources[n] for n in names if n in self.definitions.sources]
        settings, imported = [], {*names, *self.switches} - {*self.definitions.sources, "HERE"}
        if "HERE" in names:
            folder = "Path.cwd()" if self.is_notebook else "Path(__file__).parent"
            settings.append(f"HERE = {folder}  # the data is looked for here")
            imported.add("Path")
        if ".to_string()" in body:
            settings.append('pd.options.display.float_format = "{:.4f}".format')
            imported.add("pd")
        if self.has_dollars and "plt" in names:
            settings.append('plt.rcParams["text.parse_math"] = False  # a $ is a dollar sign')
        statements = [self._import(name) for name in imported]
        install = f"pip install {' '.join(self._requirements(statements))}"
        top = "\n\n".join([*_grouped(statements), *filter(None, ["\n".join(settings)])])
        blocks = [Block("code", top)]
        if sources:
            heading = Block("heading", "Definitions")
            text, skip = _spaced(sources), 'These are long. The analysis starts at "The data".'
            blocks += [heading, Block("sentences", skip)] if text.count("\n") > 100 else [heading]
            blocks.append(Block("code", text))
        if self.is_notebook:
            advice = "# If a library is missing or too old, as in Colab, run this without its #."
            blocks.insert(0, Block("code", f"{advice}\n# %{install}"))
            return _notebook(self.title, [*opening, *blocks, *self.blocks])
        opening = [*opening, Block("sentences", f"It needs: {install}")]
        return _python(self.title, opening, [*blocks, *self.blocks])

    def _requirements(self, statements: list[str]) -> list[str]:
        """The numbers depend on scikit-learn's version, so that one is named."""
        tops = {statement.split()[1].split(".")[0] for statement in statements} | self.engines
        if "lightgbm" in "".join(self.definitions.sources.values()):
            tops.add("lightgbm")
        names = sorted(_PACKAGES.get(top, top) for top in tops - sys.stdlib_module_names)
        exact = f"scikit-learn=={metadata.version('scikit-learn')}"
        return [exact if name == "scikit-learn" else name for name in names if name != "assay"]


def _laid_out(parts: Iterable[str]) -> str:
    text = "\n".join(inspect.cleandoc(part) if part.startswith("\n ") else part for part in parts)
    return "\n".join(piece for line in text.split("\n") for piece in wrapped(line)).lstrip("\n")


def _spaced(sources: list[str]) -> str:
    constants = [one for one in sources if re.match(r"[A-Z_, ]+ = [^A-Z]", one)]
    others = [one for one in sources if one not in constants]
    return "\n\n\n".join(filter(None, ["\n".join(constants), *others]))


def _grouped(statements: list[str]) -> list[str]:
    """Sorted and merged, with the standard library's first."""
    taken = defaultdict(set)
    for statement in statements:
        start, _, name = statement.partition(" import ")
        taken[start].add(name)
    groups = defaultdict[tuple[bool, bool], list[str]](list)
    for start in sorted(taken, key=lambda one: (one.startswith("from"), one.lower())):
        names = ", ".join(sorted(taken[start]))
        line = f"{start} import {names}" if names else start
        listed = [f"{start} import (", *(f"    {name}," for name in sorted(taken[start])), ")"]
        lines = listed if len(line) > WIDTH else [line]
        top = start.split()[1].split(".")[0]
        groups[top not in sys.stdlib_module_names, top == "assay"] += lines
    return ["\n".join(groups[key]) for key in sorted(groups)]


def _prose(block: Block, width: int) -> list[str]:
    lines, text = [], block.text
    if block.kind == "markdown":  # its paragraphs were filled to another width
        text = re.sub(r"(?<=\S)\n(?=[^\W\d]|[`(])", " ", text)
    for line in text.splitlines():
        line = "".join(sign if sign.isprintable() else " " for sign in line).rstrip()
        first, later = ("- ", "  ") if block.kind == "list" else ("", "")
        options: dict[str, Any] = {"initial_indent": first, "subsequent_indent": later}
        lines += textwrap.wrap(line, width, break_on_hyphens=False, **options) or [""]
    return lines


def _python(title: str, opening: list[Block], blocks: list[Block]) -> str:
    about = ("\n".join(_prose(one, WIDTH - 3)) for one in [Block("sentences", title), *opening])
    docstring = "\n\n".join(about).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    text, before = f'"""{docstring}\n"""', "code"
    for block in blocks:
        if block.kind == "code":
            gap, lines = "\n" if before == "heading" else "\n\n", [block.text]
            if block.text.startswith(("def ", "class ")) and before != "heading":
                gap += "\n"
        elif block.kind == "heading":
            gap, lines = "\n\n\n", [f"# %% {' '.join(_prose(block, WIDTH))}"]
        else:
            gap = {"code": "\n\n", "heading": "\n"}.get(before, "\n#\n")
            lines = [f"# {line}".rstrip() for line in _prose(block, WIDTH - 2)]
        text, before = text + gap + "\n".join(lines), block.kind
    return text + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>$~|&]|\b_|_\b|^[#+-]", r"\\\g<0>", text)


def _notebook(title: str, blocks: list[Block]) -> str:
    cells: list[tuple[str, str]] = [("markdown", f"# {_escaped(title)}")]
    for block in blocks:
        text = {
            "heading": f"## {_escaped(block.text)}",
            "sentences": _escaped(block.text),
            "list": "\n".join(f"- {_escaped(line)}" for line in block.text.split("\n")),
            "markdown": re.sub(r"<(?=[A-Za-z/!])", "&lt;", block.text),
            "code": block.text.strip("\n"),
        }[block.kind]
        if block.kind != "code" and cells[-1][0] == "markdown":
            text = f"{cells.pop()[1]}\n\n{text}"
        cells.append(("code" if block.kind == "code" else "markdown", text))
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": [
            {"cell_type": kind, "id": f"cell-{number}", "metadata": {}}
            | (unrun if kind == "code" else {})
            | {"source": text.splitlines(keepends=True)}
            for number, (kind, text) in enumerate(cells)
        ],
        "metadata": {"kernelspec": kernel, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1) + "\n"
