"""Runs side by side: the settings that differ, the metrics, and the verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from assay import spreadsheets, text
from assay.comparing import damage, replicates, verdicts
from assay.comparing.differences import differences, setting_text
from assay.comparing.replicates import Group
from assay.comparing.verdicts import Verdict
from assay.engine.record import strict_json
from assay.runs.run import Run
from assay.yaml_files import inline

MOST_CAUTIONS = 6
MOST_LEFT_OUT = 0.05  # of the rows, by a clustering that may still be named the winner


@dataclass(frozen=True)
class Column:
    """A setting or a metric, with a cell for each group of replicates."""

    name: str
    cells: list[str]
    is_metric: bool = False
    best: frozenset[int] = frozenset()


class Comparison:
    def __init__(
        self, runs: Sequence[Run], rank_by: str | None = None, unreadable: Sequence[str] = ()
    ) -> None:
        """`unreadable` tells of folders that should have been among the runs."""
        self.runs, self._damage = damage.salvaged(runs)
        self._unreadable = unreadable
        self.settings = self._differing_settings()
        self.changes = self._changes()
        unknown = [None if run.config else str(run.folder) for run in self.runs]
        self.groups = replicates.grouped(self.runs, self.settings | self.changes, apart=unknown)
        self.judged = verdicts.judged_metrics(self.groups, rank_by)
        self._unmatched = replicates.keep_shared_seeds(self.groups, self.metric)

    def __repr__(self) -> str:
        return "\n".join([*(verdict.text for verdict in self.verdicts), *self.cautions])

    def _differing_settings(self) -> dict[str, list[Any]]:
        known = [run for run in self.runs if run.config]
        found = differences([run.settings for run in known])
        for address in {address for run in known for address in ("data", *run.record["files"])}:
            if len({_content(run, address) for run in known}) == 1 and _content(known[0], address):
                found.pop(address, None)  # the same table, wherever each machine keeps it
        by_run = {address: dict(zip(known, each, strict=True)) for address, each in found.items()}
        return {
            address: [own.get(run, "?") for run in self.runs] for address, own in by_run.items()
        }

    def _changes(self) -> dict[str, list[Any]]:
        """The fingerprints, other files and library versions that differ."""
        each = [
            {f"fingerprints.{name}": one for name, one in run.record["fingerprints"].items()}
            | {f"files.{a}": _content(run, a) for a in run.record["files"] if a != "data"}
            | {f"versions.{name}": one for name, one in run.record["versions"].items()}
            for run in self.runs
        ]
        found = {name: [own.get(name) for own in each] for name in _keys(each)}
        return {name: values for name, values in found.items() if len(set(values) - {None}) > 1}

    @cached_property
    def metrics(self) -> dict[str, list[Any]]:
        each = [run.flat_metrics for run in self.runs]
        return {name: [own.get(name) for own in each] for name in _keys(each)}

    @property
    def metric(self) -> str:
        """The score that picks a winner, or "" if no run has a score."""
        return next(iter(self.judged), "")

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [*verdicts.judge(self.groups, self.judged), *self._circumstances()]

    @property
    def correction(self) -> str:
        """How the verdicts' p-values differ from those of single tests, if they do."""
        pairs = max((test.get("pairs", 1) for v in self.verdicts for test in v.tests), default=1)
        if pairs == 1:
            return ""
        return f"The p-values and ranges allow for {pairs:,} comparisons, by Bonferroni's method."

    def _circumstances(self) -> Iterator[Verdict]:
        if self.metric and self.metric not in self.metrics:
            yield Verdict("not_comparable", f"None of these runs has the score {self.metric}.")
        for name in self.changes:
            if (address := name.removeprefix("files.")) != name:
                read = (run.record["files"].get(address, {}).get("name") for run in self.runs)
                names = text.listing(dict.fromkeys(filter(None, read)))
                message = f"They read different data as {address}: the content of {names} differs."
                yield Verdict("changed", message, runs=self.runs)
        libraries = [name.partition(".")[2] for name in self.changes if name.startswith("versions")]
        if libraries:
            message = f"They ran with different versions of {text.listing(libraries)}."
            yield Verdict("changed", f"{message} That alone can change results.", runs=self.runs)
        if self._unmatched:
            names = text.listing([run.folder.name for run in self._unmatched], 3)
            message = f"Left out, since not every rival was run with that seed: {names}."
            yield Verdict("replicates", message, runs=self._unmatched)
        if unfinished := [run for run in self.runs if run.status != "done"]:
            names = text.listing([run.folder.name for run in unfinished], 3)
            yield Verdict("unfinished", f"Left out, as not finished: {names}.", runs=unfinished)
        for run, parts in self._damage.items():
            yield Verdict(
                "damaged", f"{run.folder.name} is damaged: {'; '.join(parts)}.", runs=[run]
            )
        yield from (Verdict("damaged", f"Left out: {reason}") for reason in self._unreadable)

    @cached_property
    def cautions(self) -> list[str]:
        """The runs' own, each with whom it concerns; those of the leading runs first."""
        finished = [group for group in self.by_score if group.replicates]
        concerned: dict[str, list[str]] = {}
        for group in finished:
            for sentence in group.cautions:
                concerned.setdefault(sentence, []).append(group.label)
        told = [
            f"{'Every run' if len(names) == len(finished) else text.listing(names, 3)}: {sentence}"
            for sentence, names in concerned.items()
        ]
        if (more := len(told) - MOST_CAUTIONS) > 1:
            told[MOST_CAUTIONS:] = [f"{more:,} more cautions are in the page's list of runs."]
        return told

    @cached_property
    def labels(self) -> dict[Run, str]:
        return {run: group.label for group in self.groups for run in group.runs}

    @cached_property
    def by_score(self) -> list[Group]:
        each = replicates.comparable_sets(self.groups, self.metric)
        return list(dict.fromkeys([*(group for one in each for group in one), *self.groups]))

    @property
    def winner(self) -> Group | None:
        """The best by the first judged score, if there is a ranking by it."""
        return next(iter(self.ranked(self.metric)), None)

    def best(self, metric: str) -> list[Group]:
        """The groups to mark: none where all are level."""
        means = {group: group.mean(metric) for group in self.ranked(metric)}
        top = [group for group, mean in means.items() if mean == next(iter(means.values()))]
        return top if len(top) < len(means) and not any(g.left_out(metric) for g in means) else []

    def ranked(self, metric: str) -> list[Group]:
        """The best first; none if those that could win were scored on different footings.

        Training rows cannot win, nor can leaving many rows out. A few left out count as 0.
        """
        each = (
            replicates.comparable_sets(self.groups, metric) if replicates.direction(metric) else []
        )
        fair = [group for one in each for group in one if not group.on_training_rows(metric)]
        footings = {
            tuple(
                value for why, value in group.footing(metric).items() if why != replicates.LEFT_OUT
            )
            for group in fair
        }
        if len(fair) < 2 or len(footings) > 1:
            return []
        sign = replicates.direction(metric)
        return sorted(
            (group for group in fair if group.left_out(metric) <= max(sign, 0) * MOST_LEFT_OUT),
            key=lambda group: -sign * (group.mean(metric) or 0) * (1 - group.left_out(metric)),
        )

    @cached_property
    def columns(self) -> list[Column]:
        """What a person reads: the differences, the scores, and other metrics that changed."""
        columns = []
        changes = {name: [one and one[:10] for one in each] for name, each in self.changes.items()}
        for name, values in (self.settings | changes).items():
            shown = {run: setting_text(name, v) for run, v in zip(self.runs, values, strict=True)}
            each = ([shown[run] for run in g.replicates or g.runs] for g in self.groups)
            cells = [", ".join(dict.fromkeys(own)) for own in each]
            if name != "fingerprints.test_rows" and (len(set(cells)) > 1 or name in self.settings):
                columns.append(Column(name, cells))
        position = {group: index for index, group in enumerate(self.groups)}
        scores_first = sorted(self.metrics, key=lambda name: not replicates.direction(name))
        for name in sorted(scores_first, key=lambda name: name not in self.judged):
            if name in self.judged or self._is_worth_showing(name):
                best = frozenset(position[group] for group in self.best(name))
                columns.append(Column(name, [g.shown(name) for g in self.groups], True, best))
        return columns

    def _is_worth_showing(self, name: str) -> bool:
        values = self.metrics[name]
        had = [value for value in values if value is not None]
        is_matrix = any(isinstance(one, list) and list in map(type, one) for one in had)
        if name.count(".") > 1 or name.endswith("_std") or is_matrix:
            return False
        if len(had) == 1 < len(values):
            return isinstance(had[0], str)  # such as the model that a step chose
        varies = len(set(map(repr, had))) > 1 and values != self.settings.get(name)
        return varies or bool(had and replicates.direction(name))

    def to_json(self, within: Path | None = None) -> dict[str, Any]:
        position = {run: index for index, run in enumerate(self.runs)}
        told = [
            vars(verdict) | {"runs": [position[run] for run in verdict.runs]}
            for verdict in self.verdicts
        ]
        best = {name: self.best(name) for name in self.metrics if name.count(".") == 1}
        return {
            "runs": self._folders(within),
            "labels": [self.labels[run] for run in self.runs],
            "settings": strict_json(self.settings),
            "metrics": self.metrics,
            "verdicts": strict_json(told),
            "cautions": self.cautions,
            "changes": self.changes,
            "best": {
                name: [position[run] for group in marked for run in group.runs]
                for name, marked in best.items()
                if marked
            },
        }

    def to_csv(self, within: Path | None = None) -> bytes:
        about = {"run": self._folders(within), "status": [run.status for run in self.runs]}
        columns: dict[str, list[Any]] = about | self.settings | self.changes
        # `cluster.k` is both a setting and a metric.
        columns |= {
            f"{name} (result)" if name in columns else name: each
            for name, each in self.metrics.items()
        }
        columns["cautions"] = [" ".join(run.cautions) for run in self.runs]
        cells = [
            [inline(v) if isinstance(v, list | dict | bool) else v for v in each]
            for each in columns.values()
        ]
        return spreadsheets.rows_to_csv([list(columns), *zip(*cells, strict=True)])

    def _folders(self, within: Path | None) -> list[str]:
        """A sweep's variants go by their names, which stay true wherever the sweep is moved."""
        return [
            run.folder.name if run.folder.parent == within else str(run.folder) for run in self.runs
        ]


def _keys(each: Sequence[Mapping[str, Any]]) -> dict[str, None]:
    return dict.fromkeys(name for own in each for name in own)


def _content(run: Run, address: str) -> str | None:
    if address == "data":
        return run.record["fingerprints"].get("data")
    return run.record["files"].get(address, {}).get("sha256")
