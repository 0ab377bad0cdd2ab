"""An experiment with its data, and the plan that they make: from the cache, if it is there."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from assay.config import weights
from assay.config.experiment import STEP_KEYS, Experiment
from assay.containers import with_keys
from assay.data import sources
from assay.engine import cache
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.engine.plan import Plan
from assay.errors import Mistake, collecting
from assay.yaml_files import plain

if TYPE_CHECKING:
    from assay.data.dataset import Dataset
    from assay.engine.result import Result


class Job:
    """One experiment on its way to being run: its sources of data, and its plan.

    Attributes:
        sources: What it reads, by address: `data`, and any step's own data or test file.
        keys: The cache key of each source that could be found.
    """

    def __init__(self, experiment: Experiment, inputs: Inputs) -> None:
        self.experiment = experiment
        self._inputs = inputs
        seed = experiment.tree["seed"]
        self._seed = seed if type(seed) is int and 0 <= seed < 2**32 else 0  # `check` tells it
        self.sources = experiment.sources()
        self.keys: dict[str, str] = {}
        for address, source in self.sources.items():
            with collecting(experiment.mistakes, *address.split(".")):
                self.keys[address] = inputs.key(source, self._seed)

    @property
    def key(self) -> str:
        """A hash of all that the plan depends on, which leaves out the prose."""
        tree = plain(self.experiment.tree)
        for holder in [tree, *(one for step in tree.get("steps", []) for one in step.values())]:
            for prose in ("description", "notes") if holder is tree else ("notes",):
                if isinstance(holder.get(prose), str):
                    del holder[prose]
        return cache.key(
            "plan", sorted(tree.items()), self.keys, weights.revisions(self.experiment)
        )

    def data(self) -> "dict[str, Dataset]":
        """What can be read, by address. What cannot is added to the experiment's mistakes."""
        read = {}
        for address in self.keys:
            with collecting(self.experiment.mistakes, *address.split(".")):
                source = self.sources[address]
                if address != self.experiment.test_address():
                    read[address] = self._inputs.dataset(source, self._seed)
                elif "data" in read:
                    from assay.config.test_file import paired

                    read["data"] = paired(read["data"], source, self._inputs, self._seed)
        return read

    def paths(self) -> list[Path]:
        """The files and folders of data that could be found."""
        found = (self._inputs.file(self.sources[address]) for address in self.keys)
        return [file[0] for file in found if file]

    def files(self) -> dict[str, dict[str, str]]:
        """The name and checksum of each data file, by which `verify` finds it again."""
        found = {address: self._inputs.file(source) for address, source in self.sources.items()}
        return {key: {"name": one[0].name, "sha256": one[1]} for key, one in found.items() if one}

    def known_plan(self, kept: Cache) -> Plan | None:
        """The plan from the cache, if it is there."""
        return None if self.experiment.mistakes else kept.get(self.key)

    def plan(self, kept: Cache, rehearsed: "dict[str, Result] | None" = None) -> Plan:
        """The plan from the cache, or else from `check`, whose mistakes get their lines here."""
        if plan := self.known_plan(kept):
            return plan
        from assay.config.checking import check

        data = self.data()
        try:
            plan = check(self.experiment, data, self.keys, {} if rehearsed is None else rehearsed)
        except Mistake as mistake:
            raise self.experiment.placed(mistake) from None
        kept.put(self.key, plan)
        return plan

    def config(self, plan: Plan | None = None) -> dict[str, Any]:
        """The experiment as config.yaml holds it: resolved and, given its plan, with defaults."""
        tree = plain(self.experiment.tree)
        config = with_keys(tree, ("description", "notes", "data"))
        config |= tree | {key: plan.settings[key] for key in ("target", "id") if plan}
        steps = config["steps"] = config.pop("steps", [])
        for item, (name, kind, written) in zip(steps, self.experiment.steps(), strict=True):
            shared = with_keys(written, STEP_KEYS)
            item[kind] = shared | (plan.options[name] if plan else item[kind])
        if "data" in self.sources:
            config["data"] = sources.shortest(config["data"])
        return config
