"""Runs side by side: the settings that differ, the metrics, and the verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from assay import spreadsheets, text
from assay.comparing import groups, ranking, verdicts
from assay.comparing.differences import all_keys, differences
from assay.comparing.groups import Group, scores_by_group
from assay.comparing.verdicts import MOST_NAMED, Verdict
from assay.containers import unique
from assay.errors import Mistake
from assay.runs.opening import UNSET
from assay.runs.record import strict_json
from assay.runs.run import Run, flatten_metrics
from assay.runs.scoring import direction, scores_of
from assay.runs.sweep import Sweep
from assay.yaml_files import inline

MOST_CAUTIONS = 6
MOST_NOISE = 0.05  # of the rows, in a clustering that may still be named the winner


class Column(NamedTuple):
    """A setting or a metric, with a cell for each group of replicates."""

    name: str
    cells: dict[Group, str]
    is_metric: bool = False
    best: Sequence[Group] = ()


class Comparison:
    """`settings`, `changes` and `metrics` give, by address, a value for each of the `runs`."""

    def __init__(
        self,
        compared: Sequence[Run | Sweep],
        rank_by: str | None = None,
        unreadable: Sequence[Mistake] = (),
    ) -> None:
        """`unreadable` tells of folders that should have been among the runs."""
        self.runs: list[Run] = []
        self.left_out = list(map(str, unreadable))
        for one in compared:
            if isinstance(one, Sweep):
                rank_by = rank_by or one.record["rank_by"]
                self.left_out += map(str, one.unreadable)
            for run in one.runs if isinstance(one, Sweep) else [one]:
                self._add(run)
        self.metrics = _by_key([run.flat_metrics for run in self.runs])
        self.scores = {metric for run in self.runs for metric in scores_of(run)}
        self.settings = differences([run.settings for run in self.runs])
        self.changes = {}  # of the data, other files and library versions
        for name, values in _by_key(list(map(_circumstances, self.runs))).items():
            if len(set(values) - {None}) > 1:
                self.changes[name] = values
            elif all(values):  # the same table, wherever each machine keeps it
                self.settings.pop(name.partition(".")[2], None)
        self.differing = {
            address: dict(zip(self.runs, values, strict=True))
            for address, values in (self.settings | self.changes).items()
        }
        self.groups = groups.grouped(self.runs, self.differing)
        self.judged = verdicts.judged_metrics(self.groups, rank_by)
        self.metric = next(iter(self.judged), "")  # the score that picks a winner
        self._unmatched = groups.keep_shared_seeds(self.groups, self.metric)
        groups.add_labels(self.groups, self.settings)

    def _add(self, run: Run) -> None:
        try:
            _ = run.settings, run.metrics
            self.runs.append(run)
        except (Mistake, OSError) as damage:
            self.left_out.append(f"{run.folder.name}: {damage}")

    def __repr__(self) -> str:
        return "\n".join([*(verdict.text for verdict in self.verdicts), *self.cautions])

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [*verdicts.judge(self.groups, self.judged), *self._remarks()]

    @property
    def correction(self) -> str:
        """How the verdicts' p-values differ from those of single tests, if they do."""
        pairs = max((test.get("pairs", 1) for v in self.verdicts for test in v.tests), default=1)
        note = f"The p-values and intervals allow for {pairs:,} comparisons (Bonferroni's method)."
        return note if pairs > 1 else ""

    def _remarks(self) -> Iterator[Verdict]:
        """What changed besides the settings, and what was left out."""
        if names := text.listing(one for one in self.changes if "fingerprints" not in one):
            yield Verdict(
                "changed",
                f"These files or library versions differ, which can change results: {names}.",
                runs=self.runs,
            )
        unfinished = [run for run in self.runs if run.status != "done"]
        for kind, reason, runs in (
            ("replicates", "not every rival was run with that seed", self._unmatched),
            ("unfinished", "they did not finish", unfinished),
        ):
            if names := text.listing((run.folder.name for run in runs), MOST_NAMED):
                yield Verdict(kind, f"Left out, since {reason}: {names}.", runs=runs)
        for run in self.runs:
            missing = (name for name in run.step_files if not (run.folder / name).is_file())
            if names := text.listing(missing, MOST_NAMED):
                yield Verdict("damaged", f"{run.folder.name} lacks {names}.", runs=[run])
        yield from (Verdict("damaged", f"Left out: {reason}") for reason in self.left_out)

    @cached_property
    def cautions(self) -> list[str]:
        """The runs' own, each with the runs that it concerns; those of the leading runs first."""
        finished = [group for group in self.by_score if group.replicates]
        concerned: dict[str, list[str]] = {}
        for group in finished:
            for caution in group.cautions:
                concerned.setdefault(caution, []).append(group.label)
        lines = [
            f"{'Every run' if len(names) == len(finished) else text.listing(names, 3)}: {caution}"
            for caution, names in concerned.items()
        ]
        if lines[MOST_CAUTIONS + 1 :]:
            lines[MOST_CAUTIONS:] = ["More cautions are in the page's list of runs."]
        return lines

    @cached_property
    def by_score(self) -> list[Group]:
        """All groups, the best first."""
        sets = ranking.comparable_sets(scores_by_group(self.groups, self.metric))
        return unique(group for ranked in (*sets, self.groups) for group in ranked)

    @property
    def winner(self) -> Group | None:
        """The best by `metric`, if all that could win can be ranked together.

        A score on the training set cannot win, nor one that leaves many rows out as noise.
        A few such rows count as 0.
        """
        scored = scores_by_group(self.groups, self.metric).items()
        fair = {group: score for group, score in scored if not score.is_on_training_set}
        conditions = {repr(score.conditions | {ranking.NOISE: None}) for score in fair.values()}
        if len(fair) < 2 or len(conditions) > 1:
            return None
        most_noise = MOST_NOISE if direction(self.metric) > 0 else 0
        merits = {
            g: one.merit * (1 - one.noise) for g, one in fair.items() if one.noise <= most_noise
        }
        return max(merits, key=merits.__getitem__, default=None)

    @cached_property
    def columns(self) -> list[Column]:
        """What a person reads: the differences, the scores, and other metrics that changed."""
        columns = []
        for address in self.differing:
            width = 10 if address in self.changes else None  # enough of a fingerprint
            cells = {group: group.settings[address][:width] for group in self.groups}
            if address != "fingerprints.test_rows":
                columns.append(Column(address, cells))
        for name in sorted(self.metrics, key=lambda m: (m != self.metric, not direction(m))):
            cells = {group: group.shown(name) for group in self.groups}
            known = set(cells.values()) - {UNSET}
            is_matrix = "[[" in str(self.metrics[name])
            is_detail = is_matrix or name.count(".") > 1 or name.endswith("_std")
            if known and name in self.scores:
                best = ranking.best(scores_by_group(self.groups, name))
                columns.append(Column(name, cells, True, best))
            elif len(known) > 1 and not is_detail and name not in self.settings:
                columns.append(Column(name, cells, True))
        return columns

    def to_json(self, within: Path | None = None) -> dict[str, Any]:
        """Runs are given by their positions in `runs`."""
        position = self.runs.index
        labels = {run: group.label for group in self.groups for run in group.runs}
        return {
            "runs": self._folders(within),
            "labels": list(map(labels.get, self.runs)),
            "settings": strict_json(self.settings),
            "metrics": self.metrics,
            "verdicts": strict_json(
                [vars(one) | {"runs": list(map(position, one.runs))} for one in self.verdicts]
            ),
            "cautions": self.cautions,
            "changes": self.changes,
            "best": {
                column.name: [position(run) for group in column.best for run in group.runs]
                for column in self.columns
                if column.best
            },
        }

    def to_csv(self, within: Path | None = None) -> bytes:
        """A row for each run."""
        about = {"run": self._folders(within), "status": [run.status for run in self.runs]}
        columns: dict[str, list[Any]] = about | self.settings | self.changes
        for name, values in self.metrics.items():  # `cluster.k` is both a setting and a metric
            columns[f"{name} (result)" if name in columns else name] = values
        columns["cautions"] = [" ".join(run.cautions) for run in self.runs]
        rows = [
            [inline(value) if isinstance(value, list | dict | bool) else value for value in row]
            for row in zip(*columns.values(), strict=True)
        ]
        return spreadsheets.rows_to_csv([list(columns), *rows])

    def _folders(self, within: Path | None) -> list[str]:
        """A sweep's variants go by their names, which stay true wherever the sweep is moved."""
        return [
            run.folder.name if run.folder.parent == within else str(run.folder) for run in self.runs
        ]


def _by_key(mappings: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {key: [mapping.get(key) for mapping in mappings] for key in all_keys(mappings)}


def _circumstances(run: Run) -> dict[str, str]:
    """The fingerprints of its data, the checksums of its other files, and its libraries."""
    files = {key: file["sha256"] for key, file in run.record["files"].items() if key != "data"}
    parts = {"fingerprints": run.record["fingerprints"], "files": files}
    return flatten_metrics(parts | {"versions": run.record["versions"]})
