"""A sweep's folder, read back."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from assay import index
from assay.errors import Mistake
from assay.runs.run import Recorded, Run

if TYPE_CHECKING:
    from assay.comparing.comparison import Comparison


class Sweep(Recorded):
    """A run for each variant, and their comparison."""

    record_file = "sweep.json"

    @cached_property
    def runs(self) -> list[Run]:
        return [one for one in self._variants if isinstance(one, Run)]

    @cached_property
    def unreadable(self) -> list[str]:
        """What is wrong with each variant that is not among `runs`."""
        return [one for one in self._variants if isinstance(one, str)]

    @cached_property
    def _variants(self) -> list[Run | str]:
        found: list[Run | str] = []
        for folder in sorted(self.folder.glob("[0-9]*/")):
            try:
                found.append(Run(self.file(folder.name)))
            except Mistake as damage:
                found.append(damage.message)
        return found

    @cached_property
    def comparison(self) -> "Comparison":
        return index.load("HOOKS", "ShownComparison")(
            self.runs, self.record["rank_by"], self.unreadable
        )

    @property
    def winner(self) -> Run | None:
        """The best variant; of replicates, the one with the first seed."""
        group = self.comparison.winner
        return group.replicates[0] if group else None


def load(folder: Path) -> Run | Sweep:
    return Sweep(folder) if (folder / "sweep.json").is_file() else Run(folder)
