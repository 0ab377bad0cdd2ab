"""Runs side by side: the settings that differ, the metrics, and the verdicts."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from assay import spreadsheets, text
from assay.engine.record import strict_json
from assay.results import comparison_figures as figures
from assay.results import files, groups, pages, verdicts
from assay.results.groups import Group
from assay.results.run import Run
from assay.results.verdicts import Verdict
from assay.yaml_files import inline


@dataclass(frozen=True)
class Column:
    """A setting or a metric, with a cell for each group of replicates."""

    name: str
    cells: list[str]
    is_metric: bool = False
    best: frozenset[int] = frozenset()


class Comparison:
    def __init__(self, runs: Sequence[Run], rank_by: str | None = None) -> None:
        self.runs = list(runs)
        self.settings = groups.differing_settings(self.runs)
        self.groups = groups.grouped(self.runs, self.settings)
        self.judged = verdicts.judged_metrics(self.groups, rank_by)

    def __repr__(self) -> str:
        return "\n".join(verdict.text for verdict in self.verdicts)

    def _repr_html_(self) -> str:
        return pages.framed(self._page(self._drawn(map)))

    def save(self, folder: Path, each: Callable[..., Any] = map, **about: Any) -> None:
        pictures = self._drawn(each)
        for figure, content in pictures:
            files.write(folder / f"{figure.name}.png", content)
        files.write(folder / "comparison.csv", self.to_csv())
        files.write_json(folder / "comparison.json", self.to_json())
        files.write(folder / "report.html", self._page(pictures, folder, **about))

    @cached_property
    def _featured(self) -> list[Group]:
        return figures.featured(self.groups, next(iter(self.judged), ""))

    def _drawn(self, each: Callable[..., Any]) -> figures.Drawn:
        metric = next(iter(self.judged), "")
        own = [*figures.scores_by_setting(self.groups, list(self.settings), metric)]
        own += figures.overlays(self._featured)
        return list(zip(own, each(figures.png, own), strict=True))

    def _page(self, pictures: figures.Drawn, folder: Path | None = None, **about: Any) -> str:
        return pages.render(
            "comparison.html",
            comparison=self,
            title=about.get("title") or f"A comparison of {len(self.runs)} runs",
            cautions=about.get("cautions"),
            verdicts=[*about.get("findings", []), *(verdict.text for verdict in self.verdicts)],
            notes=about.get("notes"),
            plots=[(figure.title, pages.embedded(content)) for figure, content in pictures],
            side_by_side=figures.side_by_side(self._featured),
            featured=self._featured,
            reports={
                run: Path(os.path.relpath(run.folder, folder), "report.html") if folder else None
                for run in self.runs
            },
        )

    @cached_property
    def metrics(self) -> dict[str, list[Any]]:
        names = dict.fromkeys(name for run in self.runs for name in run.flat_metrics)
        return {name: [run.flat_metrics.get(name) for run in self.runs] for name in names}

    @cached_property
    def changes(self) -> dict[str, list[Any]]:
        """The fingerprints and library versions that differ."""
        found = {}
        for part in ("fingerprints", "versions"):
            for name in dict.fromkeys(name for run in self.runs for name in run.record[part]):
                values = [run.record[part].get(name) for run in self.runs]
                if len(set(values) - {None}) > 1:
                    found[f"{part}.{name}"] = values
        return found

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [*verdicts.judge(self.groups, self.judged), *self._circumstances()]

    def _circumstances(self) -> Iterator[Verdict]:
        if len(self.judged) and self.judged[0] not in self.metrics:
            yield Verdict("not_comparable", f"None of these runs has the score {self.judged[0]}.")
        libraries = [name.partition(".")[2] for name in self.changes if name.startswith("versions")]
        if libraries:
            message = f"They ran with different versions of {text.listing(libraries)}."
            yield Verdict("changed", f"{message} That alone can change results.", runs=self.runs)
        if unfinished := [run for run in self.runs if run.status != "done"]:
            names = text.listing([run.folder.name for run in unfinished], 3)
            yield Verdict("unfinished", f"Left out, as not finished: {names}.", runs=unfinished)

    @property
    def winner(self) -> Group | None:
        """The best by the first judged score, if all can be ranked by it."""
        return next(iter(self._ranked(self.judged[0])), None) if self.judged else None

    def best(self, metric: str) -> list[Group]:
        """The groups to mark: none where all are level."""
        ranked = self._ranked(metric)
        return [
            g for g in ranked if g.mean(metric) == ranked[0].mean(metric) != ranked[-1].mean(metric)
        ]

    def _ranked(self, metric: str) -> list[Group]:
        """The best first; none unless all the groups that have the score can be ranked on it."""
        each = groups.comparable_sets(self.groups, metric) if groups.direction(metric) else []
        if len(each) != 1 or len(each[0]) < 2 or groups.scored_on_training_rows(each[0][0], metric):
            return []
        return each[0]

    @cached_property
    def columns(self) -> list[Column]:
        """What a person reads: the differences, the scores, and other metrics that changed."""
        position = {run: index for index, run in enumerate(self.runs)}
        columns = []
        changes = {name: [str(one)[:10] for one in each] for name, each in self.changes.items()}
        for name, values in (self.settings | changes).items():
            cells = [
                ", ".join(
                    dict.fromkeys(
                        groups.setting_text(name, values[position[run]]) for run in group.runs
                    )
                )
                for group in self.groups
            ]
            if name != "fingerprints.test_rows" and (len(set(cells)) > 1 or name in self.settings):
                columns.append(Column(name, cells))
        scores_first = sorted(self.metrics, key=lambda name: not groups.direction(name))
        for name in sorted(scores_first, key=lambda name: name not in self.judged):
            varies = len(set(map(repr, self.metrics[name]))) > 1 and not name.endswith("_std")
            is_score = name.count(".") == 1 and groups.direction(name)
            if name in self.judged or is_score or (varies and name.count(".") == 1):
                best = frozenset(map(self.groups.index, self.best(name)))
                columns.append(Column(name, [g.shown(name) for g in self.groups], True, best))
        return columns

    def to_json(self) -> dict[str, Any]:
        position = {run: index for index, run in enumerate(self.runs)}
        told = [
            vars(verdict) | {"runs": [position[run] for run in verdict.runs]}
            for verdict in self.verdicts
        ]
        best = {name: self.best(name) for name in self.metrics if name.count(".") == 1}
        return {
            "runs": [str(run.folder) for run in self.runs],
            "settings": strict_json(self.settings),
            "metrics": self.metrics,
            "verdicts": strict_json(told),
            "changes": self.changes,
            "best": {
                name: [position[run] for group in marked for run in group.runs]
                for name, marked in best.items()
                if marked
            },
        }

    def to_csv(self) -> bytes:
        about = {
            "run": [str(run.folder) for run in self.runs],
            "status": [run.status for run in self.runs],
        }
        columns = about | self.settings | self.changes
        # `cluster.k` is both a setting and a metric.
        columns |= {
            f"{name} (result)" if name in columns else name: each
            for name, each in self.metrics.items()
        }
        cells = [
            [inline(v) if isinstance(v, list | dict | bool) else v for v in each]
            for each in columns.values()
        ]
        return spreadsheets.rows_to_csv([list(columns), *zip(*cells, strict=True)])
