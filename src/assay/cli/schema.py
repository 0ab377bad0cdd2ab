"""The JSON Schema of an experiment, which editors use for completion, help and red underlines."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

from assay.cli import reference, schema_models
from assay.cli.schema_models import Schema, closed, one_form, ref
from assay.config import checking, figures, settings
from assay.data import catalogue
from assay.data.readers import images, tables
from assay.engine import registry
from assay.signatures import REQUIRED, adapter, parameters


def as_json() -> str:
    """With a line for each definition, so that a change shows as one."""
    schema = build()
    lines = [f"{json.dumps(name)}: {json.dumps(one)}" for name, one in schema.pop("$defs").items()]
    return json.dumps(schema, indent=1)[:-2] + ',\n "$defs": {\n' + ",\n".join(lines) + "\n }\n}\n"


def build() -> Schema:
    definitions = schema_models.definitions()
    shared = _options(checking.every_step, definitions)
    for name in registry.names():
        function = registry.get(name).function
        needed = [key for key, one in parameters(function).items() if one.default is REQUIRED]
        definitions[f"step.{name}"] = closed(_options(function, definitions) | shared) | {
            "description": reference.explanation_of(function)
            + (f"\n\nIt needs {', '.join(needed)}." if needed else "")
        }
    steps = {"type": "array", "items": ref("step")}
    definitions["step"] = one_form({name: ref(f"step.{name}") for name in registry.names()})
    definitions["data"] = _data(definitions)
    grid = {"type": "object", "additionalProperties": {"type": "array"}}
    keys: dict[str, tuple[Schema, str]] = {
        "extends": ({"type": "string"}, "The experiment to start from: a name or a path."),
        "data": ({"allOf": [ref("data")]}, "A data set's name, a path, or a mapping."),
        "steps": (steps, "What to do, in order."),
        "insert": (
            {"type": "object", "additionalProperties": {"anyOf": [steps, ref("step")]}},
            "Steps to add, under `before STEP`, `after STEP`, `first` or `last`.",
        ),
        "figures": (closed(_options(figures.figures, definitions)), "How figures are saved."),
        "set": ({"type": "object"}, "Values by address, such as `cluster.k: 4`."),
        "sweep": (
            {"anyOf": [grid, {"type": "array", "items": grid}]},
            "Values to try by address, such as `cluster.k: [2, 3]`; or a list of such grids.",
        ),
    }
    described = {key: form | {"description": meaning} for key, (form, meaning) in keys.items()}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "An assay experiment",
        **closed(_options(settings.top_level, definitions) | described),
        "$defs": definitions,
    }


def _options(function: Callable[..., Any], definitions: dict[str, Schema]) -> dict[str, Schema]:
    found = {}
    for option in reference.options_of(function):
        form = _with_references(adapter(function, option.name).json_schema())
        definitions |= form.pop("$defs", {})
        default = "" if option.default in ("", "required") else f" Default: {option.default}."
        # In draft 7, whatever stands beside a reference is ignored.
        form = {"allOf": [form]} if "$ref" in form else form
        found[option.name] = form | {"description": (option.meaning + default).strip()}
    return found


def _with_references(form: Any) -> Any:
    """The marks that `engine.options` leaves for models and data, as references."""
    if isinstance(form, list):
        return [_with_references(one) for one in form]
    if not isinstance(form, Mapping):
        return form
    if "x-assay" in form:
        return ref(form["x-assay"])
    return {key: _with_references(one) for key, one in form.items()}


def _data(definitions: dict[str, Schema]) -> Schema:
    from sklearn import datasets

    generators = {
        name: closed(
            {option: {} for option in inspect.signature(getattr(datasets, name)).parameters}
        )
        for name in datasets.__all__
        if name.startswith("make_")
    }
    named = [
        {"const": name, "description": one["about"]} for name, one in catalogue.entries().items()
    ]
    keys: dict[str, Schema] = {
        "name": {"anyOf": named},
        "path": {"type": "string", "description": "A file or folder, relative to this file."},
        "columns": {"type": "object", "description": "A list of values for each column."},
        "units": {"type": "object", "description": "The unit of each column, for plots."},
        **_options(tables.read_table, definitions),
        **_options(images.read_folder, definitions),
        **generators,
    }
    del keys["like"]
    return {"anyOf": [*named, {"type": "string"}, closed(keys)]}
