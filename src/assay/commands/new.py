"""Writing an experiment that suits a table: a model of its target, or else a look and clusters."""

import json
import os
import re
from pathlib import Path
from typing import Any

from assay import locations
from assay.commands import survey
from assay.commands.survey import Survey
from assay.config.lookup import SUFFIXES
from assay.data import sources
from assay.data.dataset import columns_of
from assay.engine.state import State
from assay.errors import Mistake, Place
from assay.steps.exploration._plot_data import MOST_COLUMNS_PAIRED
from assay.yaml_files import inline, plain

FOLDER = Path("experiments")
COMMENTS_AT = 38
FEWEST_ROWS = 25  # to hold some out and still fill five folds
MOST_COLUMNS_EXPLAINED, MOST_ROWS_EXPLAINED = 40, 20_000
MOST_ROWS_FOR_FOREST = 5000
Line = tuple[str, str]  # YAML, and a comment that holds none of the user's text


def create(name: str, data: str, target: str | None) -> tuple[Path, str]:
    """Write experiments/<name>.yaml, which must not exist yet; return it and its text."""
    name = re.sub(r"\.ya?ml$", "", name)
    if not re.fullmatch(r"\w[\w-]{0,99}", name):
        raise Mistake(f"{name!r} cannot name an experiment. Use letters, digits, _ and -.")
    file = FOLDER / f"{name}.yaml"
    for taken in filter(os.path.lexists, map(file.with_suffix, SUFFIXES)):
        raise Mistake(f"{taken} already exists. Choose another name, or delete it first.")
    source = plain(sources.anchored(data, Place()))
    found = survey.of(source, target)
    schema = f"# yaml-language-server: $schema={_from_folder(locations.SCHEMA)}"
    lines = [(schema, ""), *_head(source, found), ("steps:", ""), *_steps(found)]
    text = "".join(
        f"{yaml:{COMMENTS_AT}}  # {why}\n" if why else f"{yaml}\n" for yaml, why in lines
    )
    FOLDER.mkdir(exist_ok=True)
    with file.open("x", encoding="utf-8") as stream:
        stream.write(text)
    return file, text


def _yaml(value: Any) -> str:
    text = inline(value)
    return text if text.isprintable() else json.dumps(value)


def _step(name: str, why: str = "", **options: Any) -> Line:
    return f"  - {name}: {_yaml(options)}" if options else f"  - {name}", why


def _head(source: dict[str, Any], found: Survey) -> list[Line]:
    state = found.state
    question = f"What is in {sources.title(source)}?"
    if state.target and _can_predict(found):
        question = f"How well can {state.target} be predicted?"
    if "path" in source:
        source = {"path": _from_folder(Path(source["path"]))}
    lines = [(f"description: {_yaml(question)}", "")]
    if found.missing:
        lines += [("data:", ""), *((f"  {key}: {_yaml(one)}", "") for key, one in source.items())]
        lines.append((f"  missing: {_yaml(found.missing)}", "gaps, by the look of it; do check"))
    else:
        lines.append((f"data: {_yaml(sources.shortest(source))}", ""))
    if state.target:
        lines.append((f"target: {_yaml(state.target)}", ""))
    few = state.target and state.table[state.target].nunique() <= survey.MOST_NUMBERED_CLASSES
    if few and state.target in columns_of(state.table, "number"):
        lines.append((f"task: {state.task}", "labels or measurements? do check"))
    if state.id:
        lines.append((f"id: {_yaml(state.id)}", "names each row, so it is never a feature"))
    return lines


def _from_folder(path: Path) -> str:
    """Relative for a file in the project, so that the two can be moved together."""
    if not path.is_relative_to(Path.cwd()):
        return str(path)
    return Path(os.path.relpath(path, FOLDER.resolve())).as_posix()


def _can_predict(found: Survey) -> bool:
    rows = found.state.labelled
    varies = rows[found.state.target].nunique() > 1
    return len(rows) >= FEWEST_ROWS and varies and bool(found.state.features)


def _steps(found: Survey) -> list[Line]:
    if found.state.target is None:
        return [*_look(found), *_clusters(found)]
    if _can_predict(found):
        return [*_cleaning(found), *_prediction(found)]
    return [("  # There are too few rows or useful columns to test a model on.", ""), *_look(found)]


def _cleaning(found: Survey) -> list[Line]:
    lines = []
    if found.repeats:
        lines.append(_step("drop_repeats", f"{found.repeats:,} rows repeat an earlier one"))
    if found.filters:
        why = "; ".join(found.filters.values())
        lines.append(_step("filter", why, where=" and ".join(found.filters)))
    if found.dropped:
        lines += [("  - drop:", ""), ("      columns:", "")]
        lines += [(f"        - {_yaml(name)}", why) for name, why in found.dropped.items()]
    return lines


def _look(found: Survey) -> list[Line]:
    table = found.state.table
    lines = [_step("profile", "gaps, outliers and anything odd")]
    if not found.state.target and found.state.features:
        lines += _cleaning(found)
    if 1 < len(columns_of(table, "number")) <= MOST_COLUMNS_PAIRED:
        lines += [_step("correlate"), _step("pairs")]
    if found.state.target or len(columns_of(table, "category")) > 1:
        lines.append(_step("associations"))
    return lines


def _clusters(found: Survey) -> list[Line]:
    state = found.state
    if len(state.number_features) < 2 or len(state.table) < FEWEST_ROWS:
        return []
    lines, names = [], state.number_features
    measures = [name for name in names if state.table[name].nunique() > 2]
    if 2 <= len(measures) < len(names):  # a column of 0 and 1 would simply split the rows in two
        names = measures
        lines.append(_step("keep", "the measurements", columns=names))
    elif names != state.features:
        lines.append(_step("keep", "k-means measures distances between numbers", kind="number"))
    if state.table[names].isna().any(axis=None):
        lines.append(_step("impute"))
    scale = _step("scale", "or the largest numbers would decide alone")
    return [*lines, scale, _step("choose_k", max_k=8), _step("cluster")]


def _prediction(found: Survey) -> list[Line]:
    state = found.state
    how, column = state.split_by or (None, None)
    why = {
        "time": "rows follow in time, so test on the latest",
        "group": "rows that share this id stay on one side",
        None: "only evaluate sees the test rows",
    }[how]
    lines = [
        _step("split", why, test=0.2, **{how: column} if how else {}),
        _step("profile"),
        _step("associations"),
        _step("impute", "these learn from the training rows alone"),
    ]
    if state.number_features:
        lines.append(_step("scale"))
    if state.number_features != state.features:
        lines.append(_step("encode"))
    return [*lines, *_models(state), _step("evaluate")]


def _models(state: State) -> list[Line]:
    classifying, rows = state.task == "classification", state.labelled
    kind = "Classifier" if classifying else "Regressor"
    linear = "LogisticRegression: {max_iter: 1000}" if classifying else "RidgeCV"
    trees = f"HistGradientBoosting{kind}"
    if len(rows) <= MOST_ROWS_FOR_FOREST:
        trees = f"RandomForest{kind}: {{min_samples_leaf: 5}}"
    lines = [("  - compare_models:", "by cross-validation; the winner is kept")]
    lines += [("      models:", ""), (f"        - {linear}", ""), (f"        - {trees}", "")]
    sizes, scoring = rows[state.target].value_counts().loc[lambda sizes: sizes > 0], {}
    if classifying and sizes.max() > 2 * sizes.min():
        scoring["score"] = "average_precision" if len(sizes) == 2 else "f1_macro"
        lines.append((f"      score: {scoring['score']}", "accuracy would hide the rarer classes"))
        if len(sizes) == 2:
            lines.append(_step("threshold", "for the best F1; or give costs"))
    if 1 < len(state.features) <= MOST_COLUMNS_EXPLAINED and len(rows) <= MOST_ROWS_EXPLAINED:
        lines.append(_step("explain", "which columns the winner relies on", **scoring, folds=3))
    return lines
