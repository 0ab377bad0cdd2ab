"""One hand-in beside its rerun: what holds, what was changed, and what cannot be told."""

from enum import StrEnum
from typing import Any

from assay import text
from assay.data import sources
from assay.engine import environment
from assay.marking.differences import Mismatch, holds, in_table, mismatches
from assay.runs import report
from assay.runs.run import FORMAT, Run
from assay.runs.scoring import direction, is_number, main_metric, needs_same, scores_of

ROUNDING = 1e-3  # as far as the last digits can carry a fit that stops at a tolerance
TRAINING = 0.03  # as far as they can carry a network's score
_RECORDED = ("description", "seed", "data", "planned", "parameters")
_COUNTED = ("accuracy", "balanced_accuracy", "f1_macro")  # from labels, which do not round
_BY_ROW = ("predictions", "folds", "assignments")
_CLUTTER = ("Thumbs.db", "desktop.ini")


class Outcome(StrEnum):
    """From the best to the worst."""

    HOLDS = "holds"
    NUMBERS_HOLD = "numbers hold"
    UNCHECKED = "cannot be checked"
    OTHER_DATA = "other data"
    DIFFERS = "differs"
    EDITED = "edited"


Judgement = tuple[Outcome, str]  # with the reason


class Audit:
    """What an honest student's machine may have changed is no fault."""

    def __init__(self, run: Run, fresh: Run) -> None:
        self.run, self.fresh = run, fresh
        self.elsewhere = made_elsewhere(run, fresh.record)
        self.reworded = _is_by_another_assay(run)
        listed = "report.html", *run.step_files
        self.missing = [name for name in listed if not run.file(name).is_file()]

    def verdict(self) -> Judgement:
        if judgement := self._of_metrics():
            return judgement
        if self.missing:
            return Outcome.EDITED, f"It lacks {text.listing(self.missing, 3)}."
        for address, value in self.run.record.get("overrides", {}).items():
            used = self.run.settings.get(address)
            if is_number(value) and is_number(used) and any(mismatches(value, used)):
                return Outcome.EDITED, f"It says {address}={value}, but config.yaml has {used}."
        return self._of_tables_and_sentences() or self._of_pictures_and_page()

    def _of_metrics(self) -> Judgement | None:
        claimed, found = self.run.flat_metrics, self.fresh.flat_metrics
        if self.reworded:  # metrics come and go between releases, but scores stay
            claimed = {key: one for key, one in claimed.items() if key in found or direction(key)}
            found = {name: found.get(name) for name in claimed}
        main, scores = main_metric(self.fresh), scores_of(self.run).keys() & scores_of(self.fresh)
        wrong = sorted(
            mismatches(claimed, found),
            key=lambda one: (one.where != main, one.where not in scores, -one.size),
        )
        if not wrong:
            return None
        wrong_scores = [one for one in wrong if one.where in scores]
        for score in wrong_scores:
            if self._contradicts_its_rows(score):
                return Outcome.EDITED, f"{score}, as do the folder's own tables."
        is_trained_alike = "device" in self.run.record and all(
            min(one.size, abs(one.claimed - one.found)) < TRAINING for one in wrong_scores
        )
        return self._excused(wrong, is_trained_alike) or (Outcome.DIFFERS, f"{wrong[0]}.")

    def _contradicts_its_rows(self, score: Mismatch) -> bool:
        """Whether it stored the same predictions, from which no machine gets this score."""
        step, _, name = score.where.partition(".")
        is_far = name in _COUNTED or score.size > (TRAINING if self.elsewhere else ROUNDING)
        stored = [role for role in _BY_ROW if self.run.has_table(step, role)]
        if self.missing or needs_same(name) or not (is_far and stored):
            return False
        tables = filter(None, (self.fresh.about_table(step, role) for role in stored))
        return not any(self._in_table(step, about) for about in tables)

    def _in_table(self, step: str, about: dict[str, Any]) -> Mismatch | None:
        """The largest mismatch."""
        found = in_table(self.run, self.fresh, step, about, reworded=self.reworded)
        return max(found, key=lambda one: one.size, default=None)

    def _excused(self, wrong: list[Mismatch], is_close: bool = False) -> Judgement | None:
        if self.elsewhere:
            cause = f"It was made {self.elsewhere}, which can change results."
        elif is_close or all(one.size < ROUNDING for one in wrong):
            cause = "It is as close as another processor may come."
        else:
            return None
        return Outcome.UNCHECKED, f"{cause} {wrong[0]}."

    def _of_tables_and_sentences(self) -> Judgement | None:
        wrong = [
            mismatch
            for step, about in self.fresh.listed("tables")
            if f"{step}/{about['file']}" in self.run.step_files
            and (mismatch := self._in_table(step, about))
        ]
        if not self.reworded:
            wrong += mismatches(_statements(self.run), _statements(self.fresh), "run.json")
        return self._excused(wrong) or (Outcome.EDITED, f"{wrong[0]}.") if wrong else None

    def _of_pictures_and_page(self) -> Judgement:
        own_files = _readable_files(self.fresh)
        made = {
            name: self.fresh.file(name).read_bytes()
            for name in own_files
            if "/" in name and not name.endswith(".csv")
        }
        made["report.html"] = b"" if self.reworded else report.render(self.run).encode()
        unlike = [name for name, content in made.items() if not holds(self.run.file(name), content)]
        if unlike and self.elsewhere:
            why = f"It was made {self.elsewhere}, so its page and figures could not all be checked."
            return Outcome.NUMBERS_HOLD, why
        if unlike:
            return Outcome.EDITED, f"{text.listing(unlike, 3)}: not what running it gives."
        added = text.listing((one for one in _readable_files(self.run) if one not in own_files), 3)
        return Outcome.HOLDS, added and f"Added, and not checked: {added}."


def _is_by_another_assay(run: Run) -> bool:
    """Installed from git, two copies of one version may differ in their source."""
    source = environment.own_source()
    made_by = (
        run.record["format"],
        run.record["versions"].get("assay"),
        run.record.get("source", source),
    )
    return made_by != (FORMAT, environment.versions()["assay"], source)


def made_elsewhere(run: Run, here: dict[str, Any]) -> str:
    """How its circumstances differ from those in the record `here`, as words that follow "made"."""
    then, now = run.record | run.record["versions"], here | here["versions"]
    ways = ["another revision of assay"] if _is_by_another_assay(run) else []
    for key in (*here["versions"], "machine", "device"):
        if key in then and key in now and then[key] != now[key]:
            ways.append(f"{key} {then[key]}")
    return f"with {text.listing(ways, 3)}" if ways else ""


def _readable_files(run: Run) -> list[str]:
    """Those that a marker may open."""
    names = sources.visible_files(run.folder)
    return [n for n in names if not n.startswith(("model/", "notes/")) and not n.endswith(_CLUTTER)]


def _statements(run: Run) -> dict[str, Any]:
    """What run.json says, less the warnings: libraries warn on one machine and not on the next."""
    sections = {one["name"]: one | {"warnings": None} for one in run.sections}
    return {key: run.record.get(key) for key in _RECORDED} | sections
