"""Writing an experiment that suits some data: a model of its target, or else a look at it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from assay import locations
from assay.config.addresses import assign
from assay.config.lookup import SUFFIXES
from assay.data import sources
from assay.data.dataset import columns_of
from assay.engine.state import State
from assay.errors import Mistake, Place
from assay.runs import files
from assay.starter import images, survey, times
from assay.starter.lines import as_yaml, line, step
from assay.starter.series import Series
from assay.stats.association import MOST_COLUMNS_PAIRED
from assay.yaml_files import Map, plain

FOLDER = Path("experiments")
_READING_COMMENTS = {
    "missing": "these look like codes for missing values; do check",
    "kinds": "codes and dates, which are no measurements",
    "size": "smaller images train much faster",
}
_SPLIT_COMMENTS = {
    "time": "the test set is the latest rows; `new --time` chooses another column, or none",
    "group": "rows that share this id stay on one side",
    None: "only evaluate sees the test set",
}


def create(
    name: str,
    data: str,
    target: str | None,
    settings: Sequence[tuple[str, Any]] = (),
    time: str | None = None,
    ahead: int | None = None,
) -> tuple[Path, str]:
    """Write experiments/<name>.yaml, which must not exist yet; return it and its text."""
    name = re.sub(r"\.ya?ml$", "", name)
    if not re.fullmatch(r"\w[\w-]{0,99}", name):
        raise Mistake(f"{name!r} cannot name an experiment. Use letters, digits, _ and -.")
    file = FOLDER / f"{name}.yaml"
    for taken in filter(os.path.lexists, map(file.with_suffix, SUFFIXES)):
        raise Mistake(f"{taken} already exists. Choose another name, or delete it first.")
    source = _source(data, settings)
    state, cleaning, series = survey.of(source, target, time, ahead)
    question = f"What is in {sources.title(source)}?"
    if survey.can_predict(state):
        question = f"How well can {state.target} be predicted?"
        steps = cleaning + _prediction(state, source, series)
    else:
        steps = _exploration(state, cleaning)
    text = "\n".join([*_head(question, state, source), "steps:", *steps, ""])
    files.write(file, text)
    return file, text


def _source(data: str, settings: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    tree = Map()
    for address, value in [("data", data), *settings]:
        if address.partition(".")[0] != "data":
            raise Mistake(
                f"`assay new` takes reading options, such as data.header=false, not {address!r}. "
                "Edit the rest in the file that it writes."
            )
        assign(tree, address, value, Place())
    return plain(sources.anchored(tree["data"], Place()))


def _head(question: str, state: State, source: dict[str, Any]) -> list[str]:
    """The lines above the steps."""
    if "path" in source:
        source["path"] = _from_folder(Path(source["path"]))
    lines = [
        f"# yaml-language-server: $schema={_from_folder(locations.SCHEMA)}",
        f"description: {as_yaml(question)}",
    ]
    if len(source) > 1:
        lines.append("data:")
        for key, value in source.items():
            lines.append(line(f"  {key}: {as_yaml(value)}", _READING_COMMENTS.get(key, "")))
    else:
        lines.append(f"data: {as_yaml(sources.shortest(source))}")
    if state.target:
        lines.append(f"target: {as_yaml(state.target)}")
        y = state.table[state.target]
        if y.dtype.kind in "if" and y.nunique() <= survey.MOST_NUMBERED_CLASSES:
            lines.append(line(f"task: {state.task}", "classes or measurements? do check"))
    if state.id:
        lines.append(line(f"id: {as_yaml(state.id)}", "names each row, so it is not a feature"))
    if state.weights:
        comment = "by its name, a sample weight for fits and scores, and not a feature; do check"
        lines.append(line(f"weights: {as_yaml(state.weights)}", comment))
    else:
        comment = "a feature now; if it is a sample weight, remove the first #"
        for name in survey.possible_weights(state):  # only letters, digits and separators
            lines.append(line(f"# weights: {as_yaml(name)}", comment))
    return lines


def _from_folder(path: Path) -> str:
    """Relative for a file in the project, so that the two can be moved together."""
    if not path.is_relative_to(Path.cwd()):
        return str(path)
    return Path(os.path.relpath(path, FOLDER.resolve())).as_posix()


def _exploration(state: State, cleaning: list[str]) -> list[str]:
    if state.has_images:
        return [step("show_images", "a model needs 25 images or more, in a folder for each class")]
    lines = [step("profile", "missing values, outliers and duplicates")]
    if state.target:
        lines.insert(0, "  # There are too few rows or useful features to test a model on.")
    elif state.features:
        lines += cleaning
    if 1 < len(columns_of(state.table, "number")) <= MOST_COLUMNS_PAIRED:
        lines += [step("correlate"), step("pairs")]
    if state.target or len(columns_of(state.table, "category")) > 1:
        lines.append(step("associations"))
    return lines if state.target else lines + _clusters(state)


def _clusters(state: State) -> list[str]:
    numbers = state.table[state.number_features]
    if numbers.shape[1] < 2 or len(numbers) < survey.FEWEST_ROWS:
        return []
    kept: dict[str, Any] = {"kind": "number"}
    varied = numbers.nunique() > 2  # a feature of 0 and 1 would simply split the rows in two
    if 2 <= varied.sum() < len(varied):
        kept = {"columns": list(numbers.columns[varied])}
    return [
        step("keep", "k-means computes distances between measurements", **kept),
        *([step("impute")] if numbers.isna().any(axis=None) else []),
        step("scale", "or the feature with the largest range would dominate"),
        step("choose_k", max_k=8),
        step("cluster"),
    ]


def _prediction(state: State, source: dict[str, Any], series: Series | None) -> list[str]:
    how, column = state.split_by or (None, None)
    split = step("split", _SPLIT_COMMENTS[how], test=0.2, **{how: column} if how else {})
    if state.has_images:
        return [split, step("show_images"), *images.model_steps(state, source), step("evaluate")]
    dates = enumerate(columns_of(state.table[state.features], "date"), 1)
    return [
        *(series.steps if series else []),
        *(
            times.date_parts(state.table, date, how == "time", f"date_parts_{n}" if n > 1 else None)
            for n, date in dates
        ),
        split,
        step("profile", "switch on for missing values and outliers", enabled=False),
        *_blend(state),
        step("explain", "switch on for feature importance", enabled=False, folds=3),
        step("evaluate", "on the test set, beside a baseline", ahead=series and series.ahead),
        step("refit", "the saved model is trained on all rows"),
    ]


def _blend(state: State) -> list[str]:
    comment = "trees and linear models; takes missing values, categories and text"
    if state.is_regression:
        y = state.table[state.target]
        if y.min() >= 0 and y.skew() > 1:
            comment = "trees and linear models, also on a log scale, as the target is skewed"
            return [step("fit", comment, model={"BlendRegressor": {"try_log": True}})]
        return [step("fit", comment, model="BlendRegressor")]
    lines = [step("fit", comment, model="BlendClassifier")]
    is_rare = 0 < (state.y_train == state.positive_class).mean() < 1 / 3
    if is_rare and times.earliest(state, 0.15)[state.target].nunique() > 1:  # in the first fold
        lines.append(step("threshold", "for the rare class's best F1; or give costs", folds=3))
    return lines
