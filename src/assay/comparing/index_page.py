"""index.html: each experiment's runs, ranked where they can be, and the sweeps and comparisons."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from assay.comparing import ranking
from assay.comparing.differences import all_keys, differences
from assay.comparing.entries import Entry, Stamp, entries, stamps
from assay.progress import listener
from assay.runs import files, pages, scoring
from assay.runs.opening import setting_text

MOST_SETTING_COLUMNS = 3
# The head of the index has had these in every version.
_MARKS = (b"default-src 'none'; img-src data:; style-src 'unsafe-inline'", b"<title>Runs</title>")


class Table:
    """Runs that are ranked together, the best first; or runs that are set apart for one reason."""

    def __init__(self, heading: str, runs: list[Entry], is_ranked: bool = False) -> None:
        self.heading = heading
        self.runs = runs
        self.is_ranked = is_ranked
        # For every score that any of them has, the runs to mark.
        self.best = {
            metric: ranking.best({run: run.scores[metric] for run in runs if metric in run.scores})
            for metric in all_keys([run.scores for run in runs])
        }


class Experiment:
    """One part of the page, from the experiment's entries, the oldest first."""

    def __init__(self, name: str, own: list[Entry]) -> None:
        self.name = name
        self.latest = own[-1]
        self.sweeps = [entry for entry in own[::-1] if entry.kind == "sweep"]
        self.runs = [entry for entry in own if entry.kind == "run"]
        planned = [run for run in self.runs if run.settings]
        # For each setting that was varied, every run's value and the most frequent one, as text.
        self.varied = {
            address: {
                run: setting_text(address, value) for run, value in zip(planned, each, strict=True)
            }
            for address, each in differences([run.settings for run in planned]).items()
        }
        modes = {key: Counter(own.values()).most_common(1)[0] for key, own in self.varied.items()}
        self.usual = {key: value for key, (value, _) in modes.items()}
        self.columns = sorted(modes, key=lambda key: modes[key][1])[:MOST_SETTING_COLUMNS]
        self.tables = list(self._tables())

    def _tables(self) -> Iterator[Table]:
        """The largest set that can be ranked comes first, and the rest say how they differ."""
        scores = {run: s for run in self.runs if (s := run.main_score) and not s.why_unranked}
        sets = ranking.comparable_sets(scores)
        apart: dict[str, list[Entry]] = {}
        for runs in sets:
            causes = scores[runs[0]].unlike(scores[sets[0][0]])
            heading = causes and f"Set apart, since the scores come from {causes}"
            if runs[1:] or not causes:
                yield Table(heading, runs, is_ranked=True)
            else:
                apart.setdefault(heading, []).extend(runs)
        for run in reversed(self.runs):
            if run not in scores:
                heading = "Not ranked" if run.status == "done" else "Not finished, or damaged"
                apart.setdefault(heading, []).append(run)
        yield from (Table(heading, runs) for heading, runs in apart.items())


def after_run(out: Path) -> None:
    """Write the index, unless that would replace a page of the user's."""
    file = out / "index.html"
    if os.path.lexists(file) and (not _is_index(file) or files.is_read_only(file)):
        listener().say(f"{file} is read-only or is not assay's index, so it was left as it is.")
        return
    listed = None
    # A run that ends meanwhile writes the page too; whoever writes last must have seen them all.
    while listed != _reports(found := stamps(out)):
        listed = _reports(found)
        files.write(file, render(entries(out, found)).encode(errors="replace"))


def _is_index(file: Path) -> bool:
    head = file.read_bytes()[:1000] if file.is_file() else b""
    return all(mark in head for mark in _MARKS)


def _reports(found: dict[str, Stamp]) -> list[int | None]:
    return [stamp.get("report.html") for stamp in found.values()]


def render(listed: list[Entry]) -> str:
    by_name: dict[str, list[Entry]] = {}
    for entry in reversed(listed):
        if entry.kind != "comparison":
            by_name.setdefault(entry.experiment, []).insert(0, entry)
    return pages.render(
        "comparing/templates/index.html",
        script_file="comparing/templates/index.js",
        direction=scoring.direction,
        experiments=[Experiment(name, own) for name, own in by_name.items()],
        comparisons=[entry for entry in reversed(listed) if entry.kind == "comparison"],
    )
