"""Blocks of text and code as a .py or .ipynb file, with the imports that the code needs."""

import ast
import json
import re
import sys
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from importlib import import_module, metadata
from itertools import pairwise
from typing import Any, Literal

from assay import __version__
from assay.exporting.definitions import Definitions, free_names
from assay.exporting.hand_in import HandIn
from assay.exporting.layout import WIDTH, wrapped

# A writer can use these names, and any of the modules below, without an import.
_USUAL = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
    "assay": "import assay",
    "plugins": "from assay.engine import plugins",
    "layers": "from keras import layers",
    "stats": "from scipy import stats",
    "Path": "from pathlib import Path",
    "Image": "from PIL import Image",
    "KneeLocator": "from kneed import KneeLocator",
    "Polynomial": "from numpy.polynomial import Polynomial",
    "enable_iterative_imputer": "from sklearn.experimental import enable_iterative_imputer",
}
_MODULES = """sklearn.base sklearn.pipeline sklearn.metrics sklearn.model_selection sklearn.dummy
    sklearn.preprocessing sklearn.decomposition sklearn.linear_model sklearn.datasets sklearn.frozen
    sklearn.tree sklearn.inspection sklearn.manifold scipy.cluster.hierarchy scipy.optimize"""
_PACKAGES = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "PIL": "pillow",
    "keras": "tensorflow",
}
# Other versions of these can give other numbers.
_PINNED = ("scikit-learn", "pandas", "lightgbm", "xgboost", "catboost", "hmmlearn", "kneed")


@dataclass
class Block:
    kind: Literal["heading", "markdown", "sentences", "code", "definition"]
    text: str  # sentences have a paragraph on each line

    @property
    def is_code(self) -> bool:
        return self.kind in ("code", "definition")


def imports_for(code: str, definitions: Definitions) -> str:
    """The imports of the names that the code uses and does not define, sorted and merged."""
    names = free_names(code) - {"HERE", *definitions.sources}
    if "IterativeImputer" in names:
        names.add("enable_iterative_imputer")
    taken = defaultdict(list)
    for name in sorted(names):
        statement = definitions.imports.get(name) or _USUAL.get(name) or _search(name)
        start, _, imported = statement.partition(" import ")
        taken[start].append(imported)
    starts = sorted(taken, key=lambda start: (start.startswith("from"), start))
    return "\n".join(_statement(start, taken[start]) for start in starts)


def _search(name: str) -> str:
    for module in _MODULES.split():
        if hasattr(import_module(module), name):
            return f"from {module} import {name}"
    raise NameError(f"The script would use {name} without defining it.")


def _statement(start: str, names: list[str]) -> str:
    if not (listed := ", ".join(names)):
        return start
    lines = wrapped(f"{start} import ({listed})")
    return "\n".join(lines) if lines[1:] else f"{start} import {listed}"


def content(
    opening: list[Block],
    blocks: list[Block],
    definitions: Definitions,
    hand_in: HandIn,
    *,
    has_dollars: bool,
) -> str:
    """The file's text. Our definitions that it does not hold go into a module beside it.

    Args:
        has_dollars: Whether a figure may show a $, which matplotlib would take for a formula.
    """
    is_notebook = hand_in.script.suffix.lower() == ".ipynb"
    code = "\n".join(block.text for block in blocks if block.is_code)
    names = free_names(code)
    module = ""
    setup = []
    if ours := sorted(names & definitions.sources.keys()):
        body = "\n\n\n".join(definitions.needed_for(set(ours)).values())
        about = '"""The classes and functions that the analysis imports."""'
        module = f"{about}\n\n{imports_for(body, definitions)}\n\n\n{body}\n"
        path = hand_in.add("definitions.py", module.encode())
        setup.append(_statement(f"from {path.stem}", ours))
    if "HERE" in names:
        folder = "Path.cwd()" if is_notebook else "Path(__file__).parent"
        setup.append(f"HERE = {folder}  # the data is looked for here")
    if "plt" in names and has_dollars:
        setup.append('plt.rcParams["text.parse_math"] = False  # a $ is a dollar sign')
    top = "\n\n".join([imports_for("\n".join([code, *setup]), definitions), *setup])
    install = _install_line("\n".join([imports_for(code, definitions), code, module]))
    if is_notebook:
        advice = "# In Colab, or wherever the versions differ, run this once without its #."
        start = [Block("code", f"{advice}\n# %{install}"), Block("definition", top)]
        return _notebook([*opening, *start, *blocks])
    about = "\n\n".join(_prose(block, "") for block in opening) + f"\n\nIt needs: {install}"
    about = about.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return _python([Block("definition", f'"""{about}\n"""\n\n{top}'), *blocks])


def _install_line(code: str) -> str:
    tops = {"python-calamine"} if "pd.read_excel(" in code else set()
    if "import_keras_hub(" in code:
        tops |= {"keras-hub", "safetensors"}
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            tops.add((getattr(node, "module", None) or node.names[0].name).partition(".")[0])
    names = sorted(_PACKAGES.get(top, top) for top in tops - {"assay", *sys.stdlib_module_names})
    wanted = (f"{name}=={metadata.version(name)}" if name in _PINNED else name for name in names)
    ours = f"  # and assay {__version__}, for the steps that call it" if "assay" in tops else ""
    return f"pip install {' '.join(wanted)}{ours}"


def _prose(block: Block, start: str) -> str:
    text = block.text
    if block.kind == "markdown":  # its paragraphs were filled to another width
        text = re.sub(r"(?<=\S)\n(?=[^\W\d]|[`(])", " ", text)
    lines = []
    for paragraph in text.splitlines():
        printable = "".join(sign if sign.isprintable() else " " for sign in paragraph)
        lines += textwrap.wrap(printable, WIDTH - 3, break_on_hyphens=False) or [""]
    return "\n".join((start + line).rstrip() for line in lines)


def _python(blocks: list[Block]) -> str:
    text = blocks[0].text
    for before, block in pairwise(blocks):
        if before.kind == "heading":
            empty_lines = 0
        elif block.kind == "heading" or "definition" in (before.kind, block.kind):
            empty_lines = 2
        else:
            empty_lines = before.is_code and ("\n" in before.text or not block.is_code)
        start = "# %% " if block.kind == "heading" else "# "
        text += "\n" * (empty_lines + 1) + (block.text if block.is_code else _prose(block, start))
    return text + "\n"


def _notebook(blocks: list[Block]) -> str:
    cells: list[dict[str, Any]] = []
    for block in blocks:
        text = re.sub(r"[\\`*\[\]<>$~|&]|\b_|_\b|^[#+-]", r"\\\g<0>", block.text)
        source = {
            "heading": f"{'##' if cells else '#'} {text}",
            "sentences": text.replace("\n", "\n\n"),
            "markdown": re.sub(r"<(?=[A-Za-z/!])", "&lt;", block.text),
        }.get(block.kind, block.text)
        cell: dict[str, Any] = {"cell_type": "markdown", "id": f"cell-{len(cells)}", "metadata": {}}
        if block.is_code:
            cell |= {"cell_type": "code", "execution_count": None, "outputs": []}
        cells.append(cell | {"source": source.splitlines(keepends=True)})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1) + "\n"
