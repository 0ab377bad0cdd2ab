"""Writing an experiment that suits some data: a model of its target, or else a look at it."""

import json
import math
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
from assay.starter import survey
from assay.starter.series import Series, parts_of
from assay.starter.survey import Survey
from assay.stats.association import MOST_COLUMNS_PAIRED
from assay.text import count
from assay.yaml_files import Map, inline, plain

FOLDER = Path("experiments")
COMMENTS_AT = 39
FEWEST_ROWS = 25  # to hold some out and still fill five folds
LARGEST_SIDE = 64  # pixels
Line = tuple[str, str]  # YAML, and a comment that holds none of the user's text


def create(
    name: str, data: str, target: str | None, settings: Sequence[tuple[str, Any]] = ()
) -> tuple[Path, str]:
    """Write experiments/<name>.yaml, which must not exist yet; return it and its text."""
    name = re.sub(r"\.ya?ml$", "", name)
    if not re.fullmatch(r"\w[\w-]{0,99}", name):
        raise Mistake(f"{name!r} cannot name an experiment. Use letters, digits, _ and -.")
    file = FOLDER / f"{name}.yaml"
    for taken in filter(os.path.lexists, map(file.with_suffix, SUFFIXES)):
        raise Mistake(f"{taken} already exists. Choose another name, or delete it first.")
    source = _source(data, settings)
    found = survey.of(source, target)
    schema = f"# yaml-language-server: $schema={_from_folder(locations.SCHEMA)}"
    lines = [(schema, ""), *_head(source, found), ("steps:", ""), *_steps(source, found)]
    text = "".join(
        f"{yaml:{COMMENTS_AT}}  # {why}\n" if why else f"{yaml}\n" for yaml, why in lines
    )
    files.write(file, text)
    return file, text


def _source(data: str, settings: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    tree = Map()
    assign(tree, "data", data, Place())
    for address, value in settings:
        if not address.startswith("data."):
            raise Mistake(
                f"`assay new` takes reading options, such as data.header=false, not {address!r}. "
                "Edit the rest in the file that it writes."
            )
        assign(tree, address, value, Place())
    source: dict[str, Any] = plain(sources.anchored(tree["data"], Place()))
    return source


def _yaml(value: Any) -> str:
    text = inline(value)
    return text if text.isprintable() else json.dumps(value)


def _step(name: str, why: str = "", /, **options: Any) -> Line:
    return f"  - {name}: {_yaml(options)}" if options else f"  - {name}", why


def _head(source: dict[str, Any], found: Survey) -> list[Line]:
    state = found.state
    question = f"What is in {sources.title(source)}?"
    if state.target and _can_predict(found):
        question = f"How well can {state.target} be predicted?"
    if "path" in source:
        source = source | {"path": _from_folder(Path(source["path"]))}
    options = [(key, value, "") for key, value in source.items()]
    why = {"missing": "gaps, by the look of it; do check", "kinds": "codes, not amounts"}
    options += [(key, value, why[key]) for key, value in found.reading.items()]
    if sides := _shrunk(state, source):
        options.append(("size", sides, "smaller images are learned much sooner"))
    lines = [(f"description: {_yaml(question)}", "")]
    if len(options) > 1:
        lines += [("data:", ""), *((f"  {key}: {_yaml(one)}", why) for key, one, why in options)]
    else:
        lines.append((f"data: {_yaml(sources.shortest(source))}", ""))
    if state.target:
        lines.append((f"target: {_yaml(state.target)}", ""))
    few = state.target and state.table[state.target].nunique() <= survey.MOST_NUMBERED_CLASSES
    if few and state.target in columns_of(state.table, "number"):
        lines.append((f"task: {state.task}", "labels or measurements? do check"))
    if state.id and state.data.images is None:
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
    has_input = bool(found.state.features) or found.state.data.images is not None
    return len(rows) >= FEWEST_ROWS and varies and has_input


def _steps(source: dict[str, Any], found: Survey) -> list[Line]:
    if found.state.data.images is not None:
        return _of_images(source, found)
    if found.state.target is None:
        return [*_look(found), *_clusters(found)]
    if _can_predict(found):
        return [*_cleaning(found), *_prediction(found)]
    return [("  # There are too few rows or useful columns to test a model on.", ""), *_look(found)]


def _cleaning(found: Survey) -> list[Line]:
    lines = []
    if found.repeats:
        lines.append(_step("drop_repeats", count(found.repeats, "repeated row")))
    if found.filters:
        where = json.dumps(" and ".join(found.filters), ensure_ascii=False)
        lines.append((f"  - filter: {{where: {where}}}", "; ".join(found.filters.values())))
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
    lines = _lags(state, found.series, filtered=bool(found.filters)) if found.series else []
    for n, date in enumerate(columns_of(state.table[state.features], "date"), 1):
        parts = parts_of(state.table[date], extrapolating=how == "time")
        parts = [part for part in parts if f"{date}_{part}" not in state.table] or ["year"]
        named = {"name": f"date_parts_{n}"} if n > 1 else {}
        lines.append(_step("date_parts", column=date, parts=parts, **named))
    return [
        *lines,
        _step("split", why, test=0.2, **{how: column} if how else {}),
        _step("profile", "switch on for gaps, outliers and oddities", enabled=False),
        *_blend(state),
        _step("explain", "switch on to see how each column counts", enabled=False, folds=3),
        _step("evaluate", "beside a dummy, and a plain linear model"),
        _step("refit", "the model that is saved learns from all rows"),
    ]


def _lags(state: State, series: Series, *, filtered: bool) -> list[Line]:
    options: dict[str, Any] = {"columns": [state.target], "lags": series.lags, "time": series.time}
    if series.group:
        options["group"] = series.group
    if series.period.unit == "weekday":
        options["count"] = "rows"  # so that a holiday leaves no gap
    why = "its last values and season" if series.seasons else "its last values"
    where = f"not missing(`{state.target}_lag{series.lags[-1]}`)"
    lines = [
        (f"  # A series: the model learns from {why}. To forecast, give `assay predict`", ""),
        ("  # the history, with `--ahead N` or with rows whose target is empty.", ""),
        _step("lag", **options),
    ]
    if "`" not in str(state.target):  # no formula can name such a column
        name = {"name": "with_history"} if filtered else {}
        lines.append(_step("filter", "the first rows have no history", where=where, **name))
    return lines


def _blend(state: State) -> list[Line]:
    target = state.labelled[state.target]
    why = "trees and linear models; takes gaps, categories and text"
    if state.task == "regression":
        if target.min() >= 0 and target.skew() > 1:
            why = "trees and linear models, also on a log scale, as the target is skewed"
            return [_step("fit", why, model={"BlendRegressor": {"try_log": True}})]
        return [_step("fit", why, model="BlendRegressor")]
    lines = [_step("fit", why, model="BlendClassifier")]
    rare = 0 < (state.y(state.labelled) == state.positive_class).mean() < 1 / 3
    if rare and survey.varies_early(state, 0.15):  # the first fold learns from a fifth
        lines.append(_step("threshold", "for the rare class's best F1; or give costs", folds=3))
    return lines


def _shrunk(state: State, source: dict[str, Any]) -> list[int] | None:
    """The height and width to read a folder's images at, if they are large."""
    if state.data.images is None or "size" in source or "path" not in source:
        return None
    sides = state.data.images.shape[1:3]
    if max(sides) <= LARGEST_SIDE:
        return None
    return [max(1, round(side * LARGEST_SIDE / max(sides))) for side in sides]


def _of_images(source: dict[str, Any], found: Survey) -> list[Line]:
    state = found.state
    assert state.data.images is not None
    if state.target is None:
        return [_step("show_images", "to predict classes, give each a folder of its own")]
    if not _can_predict(found):
        return [_step("show_images", "there are too few to test a model on")]
    side = min(_shrunk(state, source) or state.data.images.shape[1:3])
    pools = max(0, min(4, int(math.log2(side / 3))))  # down to a side of 3 to 5
    blocks = [{"filters": min(16 * 2**n, 128), "pool": 2} for n in range(pools)]
    layers = [{"ConvBlock": one} for one in (*blocks, {"filters": 64})]
    kind = "Classifier" if state.task == "classification" else "Regressor"
    options = [
        ("layers:", "the input and output layers follow from the data"),
        *((f"  - {_yaml(one)}", "") for one in ("Normalization", *layers, "Flatten")),
        ("  - {Dropout: {rate: 0.3}}", ""),
        ("optimizer: {AdamW: {learning_rate: {OneCycle: {peak: 0.005}}}}", ""),
        (f"epochs: {min(30, max(5, 60_000 // len(state.table)))}", "the best one is kept"),
        (f"shift: {side // 16}", "pixels; add `flip: true` if a mirror image keeps its class"),
    ]
    return [
        *_cleaning(found),
        _step("split", "only evaluate sees the test images", test=0.2),
        _step("show_images"),
        ("  - fit:", ""),
        ("      model:", ""),
        (f"        Keras{kind}:", ""),
        *((f"          {yaml}", why) for yaml, why in options),
        _step("evaluate"),
    ]
