"""index.html: each experiment's runs, ranked where they can be, and the sweeps and comparisons."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assay import scores, text
from assay.comparing.differences import differences, setting_text
from assay.comparing.index_page import entries as index_entries
from assay.comparing.index_page.chart import Chart, chart
from assay.comparing.index_page.entries import Entry
from assay.comparing.replicates import direction, is_number
from assay.progress import listener
from assay.runs import files, pages

MOST_COLUMNS = 3
WIDEST_COLUMN = 24
MOST_CHARTS = 6
# The head of the index has had these in every version.
_MARKS = (b"default-src 'none'; img-src data:; style-src 'unsafe-inline'", b"<title>Runs</title>")


def update(out: Path) -> None:
    """Write the index, unless that would replace a page of the user's."""
    file = out / "index.html"
    if os.path.lexists(file) and (not _is_index(file) or files.is_read_only(file)):
        listener().say(f"{file} is read-only or is not assay's index, so it was left as it is.")
        return
    listed = None
    # A run that ends meanwhile writes the page too; whoever writes last must have seen them all.
    while listed != _finished(found := index_entries.stamps(out)):
        listed = _finished(found)
        page = render(index_entries.entries(out, found))
        files.write(file, page.encode(errors="replace"))


def _is_index(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        head = stream.read(1000)
    return all(mark in head for mark in _MARKS)


def _finished(found: dict[str, index_entries.Stamp]) -> dict[str, list[int]]:
    return {path: stamp["report.html"] for path, stamp in found.items() if "report.html" in stamp}


def render(entries: list[Entry]) -> str:
    by_name: dict[str, list[Entry]] = {}
    for entry in reversed(entries):
        if entry.kind != "comparison":
            by_name.setdefault(entry.experiment, []).append(entry)
    return pages.render(
        "index.html",
        script_file="index.js",
        experiments=[Experiment(name, own) for name, own in by_name.items()],
        comparisons=[entry for entry in reversed(entries) if entry.kind == "comparison"],
    )


@dataclass
class Row:
    run: Entry
    values: dict[str, Any] = field(default_factory=dict)  # of the settings that were varied
    shown: dict[str, str] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)  # those that have no column
    is_best: bool = False

    @property
    def score(self) -> str:
        return text.cell(self.run.value, 4) if self.run.metric else ""

    @property
    def label(self) -> str:
        return " ".join(
            f"{address}={shown}" for address, shown in self.shown.items() if shown != "–"
        )


@dataclass
class Table:
    """Runs that are ranked together, best first; or runs that are set apart for one reason."""

    heading: str
    rows: list[Row]
    is_ranked: bool = False

    def __post_init__(self) -> None:
        if self.is_ranked:
            sign = direction(self.rows[0].run.metric)
            self.rows.sort(key=lambda row: -sign * row.run.value)
            for row in self.rows:
                row.is_best = row.run.value == self.rows[0].run.value != self.rows[-1].run.value

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(row.run.metric for row in self.rows if row.run.metric))

    def charts(self) -> list[Chart]:
        if not (self.rows[0].is_best and self.rows[2:]):
            return []
        levels = {a: len({row.shown[a] for row in self.rows}) for a in self.rows[0].shown}
        varied = sorted((a for a in levels if levels[a] > 1), key=lambda a: -levels[a])
        return [self._chart(address) for address in varied[:MOST_CHARTS]]

    def _chart(self, address: str) -> Chart:
        values = [row.values[address] for row in self.rows]
        shown = [row.shown[address] for row in self.rows]
        return chart(address, values, shown, [row.run.value for row in self.rows])


class Experiment:
    """One part of the page, from the experiment's entries, the latest first."""

    def __init__(self, name: str, entries: list[Entry]) -> None:
        self.name = name
        self.description = next((one.description for one in entries if one.description), "")
        self.sweeps = [entry for entry in entries if entry.kind == "sweep"]
        self.rows = [Row(entry) for entry in entries if entry.kind == "run"]
        self.is_scored = any(row.run.metric for row in self.rows)
        self.columns: dict[str, int] = {}  # with their widths, in letters
        self.usual: dict[str, str] = {}  # the commonest value of each setting that was varied
        self._find_changes([row for row in self.rows if row.run.settings])
        self.tables = list(self._tables())

    def _find_changes(self, rows: list[Row]) -> None:
        departures, widths = Counter[str](), {}
        for address, values in differences(_settings([row.run for row in rows])).items():
            shown = _texts(address, values)
            times = Counter(reversed(shown))  # of two as common, the older is the usual one
            if len(times) > 1:
                self.usual[address], agreeing = times.most_common(1)[0]
                departures[address] = len(rows) - agreeing
                widths[address] = max(map(len, [*times, *address.split(".")]))
                for row, value, words in zip(rows, values, shown, strict=True):
                    row.values[address], row.shown[address] = value, words
        # Among many settings, one that a single run changed is not worth a column.
        least = 2 if len(departures) > MOST_COLUMNS else 1
        chosen = [address for address, n in departures.most_common(MOST_COLUMNS) if n >= least]
        self.columns = {a: min(widths[a], WIDEST_COLUMN) for a in widths if a in chosen}
        for row in self.rows:
            row.changes = [
                f"{address} unset" if words == "–" else f"{address}={words}"
                for address, words in row.shown.items()
                if address not in self.columns and words != self.usual[address]
            ]
            if not (row.run.settings and self.usual):  # there is nothing to hold it against
                row.changes = row.run.overrides

    def _tables(self) -> Iterator[Table]:
        """The largest set that can be ranked comes first, and the rest say how they differ."""
        alike: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        unranked, unfinished = list[Row](), list[Row]()
        for row in self.rows:
            if row.run.metric and not row.run.unranked:
                alike[row.run.metric, *row.run.footing.values()].append(row)
            else:
                (unranked if row.run.status == "done" else unfinished).append(row)
        sets = sorted(alike.values(), key=lambda rows: (-len(rows), rows[-1].run.moment))
        apart: dict[str, list[Row]] = defaultdict(list)
        for rows in sets:
            if rows is sets[0]:
                yield Table(_ranked_by(rows[0].run.metric) if rows[1:] else "", rows, True)
                continue
            heading = f"Set apart: {_reason(rows[0].run, sets[0][0].run)}"
            if rows[1:]:
                yield Table(f"{heading}. Ranked among themselves", rows, True)
            else:
                apart[heading] += rows
        apart["Not ranked" if self.is_scored else ""] = unranked
        apart["Not finished, or damaged"] = unfinished
        yield from (Table(heading, rows) for heading, rows in apart.items() if rows)


def _settings(runs: list[Entry]) -> list[dict[str, Any]]:
    """A file that changed under its name is told apart by its checksum."""
    versions = defaultdict(set)
    for run in runs:
        for address, checksum in run.checksums.items():
            versions[str(run.settings.get(address))].add(checksum)
    return [
        run.settings
        | {
            address: f"{run.settings.get(address)} ({checksum})"
            for address, checksum in run.checksums.items()
            if len(versions[str(run.settings.get(address))]) > 1
        }
        for run in runs
    ]


def _texts(address: str, values: list[Any]) -> list[str]:
    """Writing YAML is slow, so each value is written once, and numbers not at all."""
    distinct = {repr(value): value for value in values}
    words = {
        key: key if is_number(value) else setting_text(address, value)
        for key, value in distinct.items()
    }
    return [words[repr(value)] for value in values]


def _ranked_by(metric: str) -> str:
    better = "higher" if direction(metric) > 0 else "lower"
    return f"Ranked by {scores.in_words(metric.rpartition('.')[2])}; {better} is better"


def _reason(run: Entry, first: Entry) -> str:
    differing = (reason for reason, value in run.footing.items() if value != first.footing[reason])
    reason = next(differing, "")
    # Two steps score on different rows anyway; only other data says more than that.
    if run.metric != first.metric and reason != next(iter(run.footing)):
        return f"the main score is {run.metric}, not {first.metric}"
    return reason


def after_run(out: Path) -> None:
    update(out)
