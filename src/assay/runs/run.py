"""A run folder, read back. It may have been moved, or have come from someone else."""

import html
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from assay import locations, spreadsheets, yaml_files
from assay.config import addresses
from assay.containers import unique
from assay.errors import Mistake

if TYPE_CHECKING:
    import pandas as pd
    from PIL.Image import Image

    from assay.models.model import Model

FORMAT = 2
LOCK = ".lock"  # held by the process that is writing a folder


class Recorded:
    """A folder whose record, a JSON file, says what ran there and how it ended."""

    record_file: ClassVar[str]

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.record: dict[str, Any] = read_record(self.file(self.record_file))

    def file(self, *names: str) -> Path:
        """A path in the folder, which no name or link may lead out of."""
        return locations.inside(self.folder, *names)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.folder}: {self.status}>"

    def _repr_html_(self) -> str:
        return framed(self.file("report.html").read_text("utf-8"))

    @property
    def name(self) -> str:
        return self.record["experiment"]

    @property
    def status(self) -> str:
        """As recorded; but "killed" where the record says "running", and no process is."""
        if self.record["status"] == "running" and not _is_locked(self.folder / LOCK):
            return "killed"
        return self.record["status"]

    @property
    def error(self) -> str | None:
        """Why it did not finish."""
        if self.status == "killed":
            return "Its process was killed, perhaps for lack of memory, or the machine stopped."
        return self.record["error"]


def framed(page: str) -> str:
    """A page inside a notebook, where its styles must not reach the notebook's own."""
    style = "width: 100%; height: 80vh; border: 0"
    return f'<iframe srcdoc="{html.escape(page)}" sandbox style="{style}"></iframe>'


@contextmanager
def locked(folder: Path, timeout: float = -1) -> Iterator[None]:
    from filelock import FileLock

    with FileLock(folder / LOCK, timeout=timeout):
        yield
    (folder / LOCK).unlink(missing_ok=True)


def _is_locked(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():  # taking a lock would empty what a link leads to
        return False
    from filelock import FileLock, Timeout

    try:
        with FileLock(file, timeout=0):
            return False
    except OSError as error:  # also in a copy that cannot be written to
        return isinstance(error, Timeout)


class Run(Recorded):
    """The metrics, tables, figures and model of one run."""

    record_file = "run.json"

    @property
    def sections(self) -> list[dict[str, Any]]:
        """What each finished step left: its sentences, and the names of its files."""
        return self.record["steps"]

    @cached_property
    def answer_section(self) -> dict[str, Any]:
        """The last section with an answer, or {}. A score on unseen rows goes before any other."""
        answering = [section for section in reversed(self.sections) if section["answer"]]
        scoring = [s for s in answering if s["score"] and not self.is_on_training_set(s["name"])]
        return next(iter(scoring or answering), {})

    def is_on_training_set(self, step: str) -> bool:
        return self.metrics.get(step, {}).get("scored_on") == "train"

    @property
    def findings(self) -> list[str]:
        """The answer, and then every step's findings."""
        others = [one for s in self.sections for one in (s["answer"], *s["findings"])]
        return unique(filter(None, [self.answer_section.get("answer"), *others]))

    @property
    def cautions(self) -> list[str]:
        """Those of the answering step come first."""
        sections = self.answer_section, *self.sections
        return unique(one for s in sections for one in s.get("cautions", []))

    @cached_property
    def metrics(self) -> dict[str, dict[str, Any]]:
        return read_json(self.file("metrics.json"))

    @cached_property
    def flat_metrics(self) -> dict[str, Any]:
        """By `step.metric`."""
        return flatten_metrics(self.metrics)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """By address."""
        try:
            return addresses.flatten(self.config)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise Mistake(f"{self.folder / 'config.yaml'} is not as assay wrote it.") from error

    def section(self, step: str) -> dict[str, Any]:
        return next((section for section in self.sections if section["name"] == step), {})

    def about_table(self, step: str, name: str) -> dict[str, Any]:
        """A table's entry in run.json, or {}."""
        tables = self.section(step).get("tables", [])
        return next((one for one in tables if one["file"] == f"{name}.csv"), {})

    def has_table(self, step: str, role: str) -> bool:
        """A table with a role is named after it. Format 1 has only the name."""
        about = self.about_table(step, role)
        return bool(about) and about.get("role", role) == role

    @cached_property
    def config(self) -> dict[str, Any]:
        return yaml_files.plain(yaml_files.read(self.file("config.yaml"), []))

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """By `step/name`."""
        return {
            _key(step, about): _read_table(self.file(step, about["file"]), about)
            for step, about in self.listed("tables")
        }

    @cached_property
    def figures(self) -> "dict[str, Image]":
        """By `step/name`."""
        from PIL import Image

        return {
            _key(step, about): Image.open(BytesIO(self.file(step, about["file"]).read_bytes()))
            for step, about in self.listed("plots")
        }

    @cached_property
    def model(self) -> "Model":
        from assay.models.saving import loading

        if not (self.folder / "model").is_dir():
            raise Mistake(f"{self.folder} has no model, since none of its steps left one.")
        return loading.load(self.file("model"))[0]

    @property
    def step_files(self) -> list[str]:
        """The tables and plots that run.json lists."""
        return [f"{step}/{about['file']}" for step, about in self.listed("tables", "plots")]

    def listed(self, *kinds: str) -> list[tuple[str, dict[str, Any]]]:
        """The "tables" or "plots" of run.json, each as its step's name and its entry."""
        return [(s["name"], about) for s in self.sections for kind in kinds for about in s[kind]]


def _key(step: str, about: dict[str, Any]) -> str:
    return f"{step}/{Path(about['file']).stem}"


def flatten_metrics(metrics: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in metrics.items():
        nested = isinstance(value, dict)
        flat |= flatten_metrics(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat


def _read_table(file: Path, about: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    header, *rows = spreadsheets.read_rows(file)
    table = pd.DataFrame(rows, columns=header).replace("", None)
    for position in about["numbers"]:
        table.isetitem(position, pd.to_numeric(table.iloc[:, position]))
    return table


def read_json(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(file.read_bytes())
    except OSError as error:
        raise Mistake(f"{file.parent} is not a whole run folder: it has no {file.name}.") from error
    except (ValueError, RecursionError) as error:
        raise Mistake(f"{file} is damaged: {error}.") from error
    if not isinstance(content, dict):
        raise Mistake(f"{file} is damaged: it should hold a JSON object.")
    return content


def read_record(file: Path) -> dict[str, Any]:
    record = read_json(file)
    if (found := record.get("format")) not in range(1, FORMAT + 1):
        raise Mistake(
            f"{file} has format {found}, and this assay reads up to {FORMAT}. Upgrade assay."
        )
    if missing := {"experiment", "status", "started"} - record.keys():
        raise Mistake(f"{file} is damaged: it lacks {', '.join(sorted(missing))}.")
    if record["format"] == 1:
        try:
            for section in record.get("steps", []):
                _upgrade_format_1(section)
        except (AttributeError, LookupError, TypeError) as error:
            raise Mistake(f"{file} is damaged: its steps are not as assay wrote them.") from error
    return record


def _upgrade_format_1(section: dict[str, Any]) -> None:
    """Format 1 had no answers, but a step that scored something said its score first."""
    answers = section["basis"] and section["findings"]
    section |= {"answer": section["findings"].pop(0) if answers else "", "score": ""}
