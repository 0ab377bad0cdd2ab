"""A sweep's folder, read back."""

from functools import cached_property
from pathlib import Path
from typing import Any

from assay import index
from assay.errors import Mistake, collecting
from assay.runs.run import Recorded, Run


class Sweep(Recorded):
    """A run for each variant, and their comparison."""

    record_file = "sweep.json"

    def __init__(self, folder: str | Path) -> None:
        super().__init__(folder)
        self.runs: list[Run] = []
        self.unreadable: list[Mistake] = []  # what is wrong with the variants that are not `runs`
        for variant in sorted(self.folder.glob("[0-9]*/")):
            with collecting(self.unreadable):
                self.runs.append(Run(self.file(variant.name)))

    @cached_property
    def comparison(self) -> Any:
        """What `assay.compare` gives for the variants."""
        return index.load("HOOKS", "ShownComparison")([self])

    @property
    def winner(self) -> Run | None:
        """The best variant; of replicates, the one with the first seed."""
        group = self.comparison.winner
        return group.replicates[0] if group else None


def load(folder: Path) -> Run | Sweep:
    return Sweep(folder) if (folder / "sweep.json").is_file() else Run(folder)
