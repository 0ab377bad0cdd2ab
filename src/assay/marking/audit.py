"""One hand-in beside its rerun: what holds, what was changed, and what cannot be told."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from assay import text
from assay.comparing import replicates
from assay.data import sources
from assay.engine import environment
from assay.marking import differences
from assay.marking.differences import Gap
from assay.runs import report
from assay.runs.run import FORMAT, Run

ROUNDING = 1e-3  # as far as the last digits can carry a fit that stops at a tolerance
TRAINING = 0.03  # as far as they can carry a network's score
_RECORDED = ("description", "seed", "data", "planned", "parameters")
_COUNTED = (".accuracy", ".balanced_accuracy", ".f1_macro")  # from labels, which do not round
_CLUTTER = ("Thumbs.db", "desktop.ini")
_BY_ROW = ("predictions", "folds", "assignments")


class Outcome(StrEnum):
    """From the best to the worst."""

    HOLDS = "holds"
    NUMBERS_HOLD = "numbers hold"
    UNCHECKED = "cannot be checked"
    OTHER_DATA = "other data"
    DIFFERS = "differs"
    EDITED = "edited"


class Audit:
    """What an honest student's machine may have changed is no fault."""

    def __init__(self, run: Run, fresh: Run) -> None:
        self.run, self.fresh = run, fresh
        self.elsewhere = made_elsewhere(run, fresh.record)
        self.reworded = _by_another_assay(run)

    def verdict(self) -> tuple[Outcome, str]:
        if missing := [name for name in _listed(self.run) if not self.run.file(name).is_file()]:
            lacks = Outcome.EDITED, f"It lacks {text.listing(missing, 3)}."
            return self._of_metrics(by_rows=False) or lacks
        return self._of_metrics() or self._of_report() or self._of_the_rest()

    def _of_metrics(self, *, by_rows: bool = True) -> tuple[Outcome, str] | None:
        claimed, found = self.run.flat_metrics, self.fresh.flat_metrics
        if self.reworded:  # metrics come and go between releases, but scores stay
            claimed = {k: v for k, v in claimed.items() if k in found or replicates.direction(k)}
            found = {name: found.get(name) for name in claimed}
        main = standing.metric if (standing := replicates.standing(self.fresh)) else ""
        gaps = sorted(
            differences.gaps(claimed, found),
            key=lambda gap: (gap.where != main, not _is_score(gap), -gap.size),
        )
        if not gaps:
            return None
        for gap in filter(_is_score, gaps if by_rows else []):
            leeway = TRAINING if self.elsewhere else ROUNDING
            if (gap.size > leeway or gap.where.endswith(_COUNTED)) and self._rows_agree(gap.where):
                return Outcome.EDITED, f"{_told([gap]).rstrip('.')}, as do the folder's own tables."
        is_trained_alike = "device" in self.run.record and all(
            gap.size < TRAINING or abs(gap.claimed - gap.found) < TRAINING
            for gap in filter(_is_score, gaps)
        )
        return self._excused(gaps, is_trained_alike) or (Outcome.DIFFERS, _told(gaps))

    def _rows_agree(self, metric: str) -> bool:
        """Whether it stored the same predictions, from which no machine gets another score."""
        step = metric.partition(".")[0]
        if replicates.needs_same(metric):  # it depends on more than the rows
            return False
        names = [f"{name}.csv" for name in _BY_ROW if self.run.has_table(step, name)]
        stored = [one for one in self.fresh.section(step).get("tables", []) if one["file"] in names]
        return bool(stored) and not any(self._table_gap(step, one) for one in stored)

    def _table_gap(self, step: str, about: dict[str, Any]) -> Gap | None:
        return differences.table_gap(self.run, self.fresh, step, about, reworded=self.reworded)

    def _excused(self, gaps: list[Gap], is_close: bool = False) -> tuple[Outcome, str] | None:
        if self.elsewhere:
            cause = f"It was made {self.elsewhere}, which can change results."
        elif is_close or all(gap.size < ROUNDING for gap in gaps):
            cause = "It is as close as another processor may come."
        else:
            return None
        return Outcome.UNCHECKED, f"{cause} {_told(gaps)}"

    @cached_property
    def _report_is_its_own(self) -> bool:
        made = None if self.reworded else report.render(self.run).encode()
        return made is not None and has(self.run.folder, "report.html", made)

    def _of_report(self) -> tuple[Outcome, str] | None:
        for address, value in self.run.record.get("overrides", {}).items():
            used = self.run.settings.get(address)
            if (
                replicates.is_number(value)
                and replicates.is_number(used)
                and any(differences.gaps(value, used))
            ):
                return Outcome.EDITED, f"It says {address}={value}, but config.yaml has {used}."
        if self._report_is_its_own or self.elsewhere:  # if elsewhere, the report is made anew
            return None
        told = _told(self._gaps) if self._gaps else self._redrawn
        return Outcome.EDITED, told or "report.html is not what the folder's other files give."

    @cached_property
    def _gaps(self) -> list[Gap]:
        """In the tables, and in what run.json says."""
        run, gaps = self.run, list[Gap | None]()
        for section in self.fresh.sections:
            step = section["name"]
            had = [one["file"] for one in run.section(step).get("tables", [])]
            gaps += [self._table_gap(step, one) for one in section["tables"] if one["file"] in had]
        if not self.reworded:
            gaps += differences.gaps(_said(run), _said(self.fresh), "run.json")
        return [gap for gap in gaps if gap]

    @cached_property
    def _redrawn(self) -> str:
        names = [
            name
            for name in _listed(self.fresh)
            if "/" in name and not name.endswith(".csv")
            if not has(self.run.folder, name, self.fresh.file(name).read_bytes())
        ]
        return f"{text.listing(names, 3)}: not what running it draws." if names else ""

    def _of_the_rest(self) -> tuple[Outcome, str]:
        run = self.run
        if self._gaps:
            return self._excused(self._gaps) or (Outcome.EDITED, _told(self._gaps))
        if self._redrawn and not self.elsewhere:
            return Outcome.EDITED, self._redrawn
        if self._redrawn or not self._report_is_its_own:
            parts = "its figures" if self._report_is_its_own else "its wording and figures"
            parts += ", and any results that are no longer made," if self.reworded else ""
            why = f"It was made {self.elsewhere}, so {parts} could not be checked."
            return Outcome.NUMBERS_HOLD, why
        own = {*_listed(self.fresh), "run.json", "metrics.json", "config.yaml", "log.txt"}
        added = [name for name in _readable(run.folder) if name not in own]
        return Outcome.HOLDS, f"Added, and not checked: {text.listing(added, 3)}." if added else ""


def _by_another_assay(run: Run) -> bool:
    then, now = run.record["versions"].get("assay"), environment.versions()["assay"]
    return run.record["format"] != FORMAT or then != now or _by_other_source(run)


def _by_other_source(run: Run) -> bool:
    """Installed from git, two copies of one version may differ."""
    return run.record.get("source") not in (None, environment.own_source())


def made_elsewhere(run: Run, here: dict[str, Any]) -> str:
    """How its circumstances differ from ours, as words that follow "made"; or ""."""
    then, now = run.record["versions"], here["versions"]
    changed = [f"{name} {then[name]}" for name in now if then.get(name, now[name]) != now[name]]
    ways = [f"with {text.listing(changed, 3)}"] if changed else []
    if run.record["format"] != FORMAT:
        ways = ["by an earlier assay"]
    elif _by_other_source(run) and not changed:
        ways = ["by another revision of assay"]
    for key in ("machine", "device"):
        if key in here and run.record.get(key, here[key]) != here[key]:
            ways.append(f"on {run.record[key]}")
    return " ".join(ways)


def _listed(run: Run) -> list[str]:
    """The files that a marker may open, as run.json and the steps' folders have them."""
    steps = tuple(f"{section['name']}/" for section in run.sections)
    present = [name for name in _readable(run.folder) if name.startswith(steps)]
    return list(dict.fromkeys(["report.html", *run.step_files, *present]))


def _readable(folder: Path) -> list[str]:
    names = sources.visible_files(folder)
    return [n for n in names if not n.startswith(("model/", "notes/")) and not n.endswith(_CLUTTER)]


def _said(run: Run) -> dict[str, Any]:
    """Libraries warn once in a process, or on one machine and not on the next."""
    sections = {one["name"]: one | {"warnings": None} for one in run.sections}
    return {key: run.record.get(key) for key in _RECORDED} | sections


def has(folder: Path, name: str, content: bytes) -> bool:
    file = folder / name
    return file.is_file() and differences.same_content(file.read_bytes(), content, name)


def _is_score(gap: Gap) -> bool:
    are_numbers = replicates.is_number(gap.claimed) and replicates.is_number(gap.found)
    return are_numbers and gap.where.count(".") == 1 and bool(replicates.direction(gap.where))


def _told(gaps: Sequence[Gap]) -> str:
    more = f", and {text.count(len(gaps) - 1, 'more difference')}" if gaps[1:] else ""
    return f"{str(gaps[0]).rstrip('.')}{more}."
