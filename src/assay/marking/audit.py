"""One hand-in beside its rerun: what holds, what was changed, and what cannot be told."""

from enum import StrEnum
from heapq import nlargest
from typing import Any

from assay import text
from assay.data import sources
from assay.marking.differences import Mismatch, holds, in_table, is_by_another_assay, mismatches
from assay.runs import report
from assay.runs.run import Run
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


def verdict(run: Run, fresh: Run) -> Judgement:
    """Of a hand-in, beside its `fresh` rerun. What an honest machine may change is no fault."""
    return (
        _of_folder(run)
        or _of_metrics(run, fresh)
        or _of_tables_and_sentences(run, fresh)
        or _of_pictures_and_page(run, fresh)
    )


def _of_folder(run: Run) -> Judgement | None:
    """Whether it lacks a file that it lists, or contradicts its own experiment."""
    listed = "report.html", *run.step_files
    if missing := [name for name in listed if not run.file(name).is_file()]:
        return Outcome.EDITED, f"It lacks {text.listing(missing, 3)}."
    for address, value in run.record.get("overrides", {}).items():
        used = run.settings.get(address)
        if is_number(value) and is_number(used) and any(mismatches(value, used)):
            return Outcome.EDITED, f"It says {address}={value}, but config.yaml has {used}."
    return None


def _of_metrics(run: Run, fresh: Run) -> Judgement | None:
    claimed = run.flat_metrics
    found = fresh.flat_metrics
    if is_by_another_assay(run):  # metrics come and go between releases, but scores stay
        claimed = {key: one for key, one in claimed.items() if key in found or direction(key)}
        found = {name: found.get(name) for name in claimed}
    main = main_metric(fresh)
    scores = scores_of(run).keys() & scores_of(fresh)
    wrong = sorted(
        mismatches(claimed, found),
        key=lambda one: (one.where != main, one.where not in scores, -one.size),
    )
    if not wrong:
        return None
    is_close = "device" in run.record  # a network, whose scores may drift
    for score in (one for one in wrong if one.where in scores):
        if _contradicts_its_rows(run, fresh, score):
            return Outcome.EDITED, f"{score}, as do the folder's own tables."
        is_close = is_close and min(score.size, abs(score.claimed - score.found)) < TRAINING
    return _excused(run, fresh, wrong, Outcome.DIFFERS, is_close)


def _contradicts_its_rows(run: Run, fresh: Run, score: Mismatch) -> bool:
    """Whether it stored the same predictions, from which no machine gets this score."""
    step, _, name = score.where.partition(".")
    tolerance = TRAINING if made_elsewhere(run, fresh.record) else ROUNDING
    is_far = name in _COUNTED or score.size > tolerance
    stored = [role for role in _BY_ROW if run.has_table(step, role)]
    if needs_same(name) or not (is_far and stored):
        return False
    tables = filter(None, (fresh.about_table(step, role) for role in stored))
    return not any(any(in_table(run, fresh, step, about)) for about in tables)


def _excused(
    run: Run, fresh: Run, wrong: list[Mismatch], otherwise: Outcome, is_close: bool = False
) -> Judgement:
    """Mismatches cannot be judged if another machine may explain them."""
    if elsewhere := made_elsewhere(run, fresh.record):
        return Outcome.UNCHECKED, f"It was made {elsewhere}, which can change results. {wrong[0]}."
    if is_close or all(one.size < ROUNDING for one in wrong):
        return Outcome.UNCHECKED, f"It is as close as another processor may come. {wrong[0]}."
    return otherwise, f"{wrong[0]}."


def _of_tables_and_sentences(run: Run, fresh: Run) -> Judgement | None:
    wrong: list[Mismatch] = []
    for step, about in fresh.listed("tables"):
        if f"{step}/{about['file']}" in run.step_files:
            wrong += nlargest(1, in_table(run, fresh, step, about), key=lambda one: one.size)
    if not is_by_another_assay(run):
        wrong += mismatches(_statements(run), _statements(fresh), "run.json")
    return _excused(run, fresh, wrong, Outcome.EDITED) if wrong else None


def _of_pictures_and_page(run: Run, fresh: Run) -> Judgement:
    own_files = _readable_files(fresh)
    made = {
        name: fresh.file(name).read_bytes()
        for name in own_files
        if "/" in name and not name.endswith(".csv")
    }
    made["report.html"] = b"" if is_by_another_assay(run) else report.render(run).encode()
    if unlike := [name for name, content in made.items() if not holds(run.file(name), content)]:
        if elsewhere := made_elsewhere(run, fresh.record):
            why = f"It was made {elsewhere}, so its page and figures could not all be checked."
            return Outcome.NUMBERS_HOLD, why
        return Outcome.EDITED, f"{text.listing(unlike, 3)}: not what running it gives."
    added = text.listing((one for one in _readable_files(run) if one not in own_files), 3)
    return Outcome.HOLDS, added and f"Added, and not checked: {added}."


def made_elsewhere(run: Run, here: dict[str, Any]) -> str:
    """How its circumstances differ from those in the record `here`, as words that follow "made"."""
    then = run.record | run.record["versions"]
    now = here | here["versions"]
    ways = ["another revision of assay"] if is_by_another_assay(run) else []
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
