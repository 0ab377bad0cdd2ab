"""An experiment's file with its parents, `insert` and `set` worked in."""

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from assay import locations, yaml_files
from assay.config import addresses, lookup
from assay.containers import as_list
from assay.data import sources
from assay.errors import Keys, Mistake, Mistakes, Place, collecting, suggest
from assay.yaml_files import Map, Seq, located, place_of, plain

KEYS = (*addresses.SETTINGS, "steps", "extends", "insert", "set", "sweep")
STEP_KEYS = ("enabled", "name", "notes")


@dataclass
class Experiment:
    """`tree` holds the top-level settings and `steps`, each step as `{kind: {options}}`."""

    name: str
    tree: Map
    place: Place  # for mistakes that belong to no line
    files: list[Path] = field(default_factory=list)  # its own and its parents'
    mistakes: list[Mistake] = field(default_factory=list)  # kept to be told with the check's
    overrides: dict[str, Any] = field(default_factory=dict)  # by the command line or a sweep

    def copy(self) -> Self:
        tree = located(self.tree, self.place)
        return type(self)(self.name, tree, self.place, self.files, list(self.mistakes))

    def steps(self) -> Iterator[tuple[str, str, Map]]:
        """The name, kind and options of each step."""
        for item in self.tree.get("steps", []):
            ((kind, options),) = item.items()
            yield addresses.step_name(item), kind, options

    def assign(self, address: str, value: Any, place: Place) -> None:
        """Set the value at an address, or keep the mistake to be told later."""
        try:
            if address == "steps":
                self.tree.put("steps", self._steps_from(located(value, place), place), place)
            else:
                addresses.assign(self.tree, address, value, place)
        except Mistake as mistake:
            self.complain(mistake.message, place)

    def data_name(self) -> str | None:
        """The data set, file or generator, whatever its folder and its options."""
        data = self.tree.get("data")
        if isinstance(data, dict):
            data = data.get("name") or data.get("path") or next(iter(data), None)
        return None if data is None else Path(str(data)).name

    @contextmanager
    def changing(self, addresses: Container[str]) -> Iterator[None]:
        """A description is not kept for other data, unless these changes bring their own."""
        before = self.data_name()
        yield
        if before not in (None, self.data_name()) and "description" not in addresses:
            self.tree.pop("description", None)

    def complain(self, message: str, place: Place) -> None:
        self.mistakes.append(Mistake(message, place=place))

    def sources(self) -> dict[str, sources.Source]:
        """The data that it reads, by address: `data`, that of any enabled step, and test rows."""
        holders = {"data": self.tree}
        for name, _, options in self.steps():
            for address in (f"{name}.data", f"{name}.test"):
                reads = address.endswith(".data") or address == self.test_address()
                if reads and options.get("enabled") is not False:
                    holders[address] = options
        found = {}
        for address, holder in holders.items():
            if holder.get(key := address.rpartition(".")[2]) is not None:
                with collecting(self.mistakes):
                    holder[key] = sources.anchored(holder[key], holder.places[key])
                    found[address] = plain(holder[key])
        return found

    def test_address(self) -> str:
        """Where a second source is named as the test rows, if one is."""
        for name, kind, options in self.steps():
            test = options.get("test")
            no_file = rf"[\d.,%\s]*|{sources.ISO_DATE}"  # such as 20% or 2024-01-31
            named = isinstance(test, str) and not re.fullmatch(no_file, test)
            if kind == "split" and (named or isinstance(test, dict)):
                return f"{name}.test"
        return ""

    def placed(self, mistake: Mistake) -> Mistake:
        """With lines, in order. A mistake's `at` starts with a top-level key or a step's name."""
        placed = [Mistake(m.message, m.at, m.place or self._place(m.at)) for m in mistake.each()]
        return Mistakes(sorted(placed, key=lambda one: one.place.line if one.place else 0))

    def _place(self, keys: Keys) -> Place:
        for index, (name, kind, _) in enumerate(self.steps()):
            if keys[:1] == (name,):
                keys = ("steps", index, kind, *keys[1:])
                break
        return place_of(self.tree, keys, self.place)

    def apply(self, own: Map, ancestors: tuple[Path, ...]) -> None:
        """Work in one file: its parent, its own keys, `insert`, and then `set`."""
        for key in own.keys() - set(KEYS):
            self.complain(f"There is no key {key!r}. {suggest(key, KEYS)}", own.places[key])
        if own.get("extends") is not None:
            self._inherit(str(own["extends"]), own.places["extends"], ancestors)
        with self.changing([*own, *(own["set"] if isinstance(own.get("set"), Map) else ())]):
            for key in own:
                if key in (*addresses.SETTINGS, "steps"):
                    self.assign(key, own[key], own.places[key])
            for where, steps, place in self._entries(own, "insert", "{after scale: [reduce]}"):
                self.insert(where, steps, place)
            for address, value, place in self._entries(own, "set", "{cluster.k: 4}"):
                self.assign(address, value, place)

    def _inherit(self, reference: str, place: Place, ancestors: tuple[Path, ...]) -> None:
        try:
            parent = lookup.find(reference, place.file or locations.CONFIGS / "defaults.yaml")
        except Mistake as mistake:
            raise Mistakes([*self.mistakes, Mistake(mistake.message, place=place)]) from None
        if parent in ancestors:
            circle = " extends ".join(file.name for file in (*ancestors, parent))
            raise Mistake(f"`extends` goes in a circle: {circle}.", place=place)
        self.apply(self.read(parent), (*ancestors, parent))

    def read(self, file: Path) -> Map:
        self.files.append(file)
        own = yaml_files.read(file, self.mistakes)
        if not isinstance(own, Map):
            raise Mistake(
                "An experiment is a mapping with at least `data:` and `steps:`.",
                place=Place(file, 1),
            )
        return own

    def _entries(self, own: Map, key: str, example: str) -> list[tuple[str, Any, Place]]:
        entries = own.get(key)
        if not isinstance(entries, Map | None):
            self.complain(f"{key} should be a mapping, as in {example}.", own.places[key])
        if not isinstance(entries, Map):
            return []
        return [(str(name), value, entries.places[name]) for name, value in entries.items()]

    def insert(self, where: str, written: Any, place: Place) -> None:
        """Add steps `before STEP`, `after STEP`, `first` or `last`."""
        match = re.fullmatch(r"(before|after) +(\S+)|(first|last)", where)
        if not match:
            forms = "`before STEP`, `after STEP`, `first` or `last`"
            return self.complain(f"Say where to insert with {forms}, not {where!r}.", place)
        if "steps" not in self.tree:
            self.tree.put("steps", Seq(), place)
        steps = self.tree["steps"]
        try:
            index = addresses.find_step(self.tree, match[2]) if match[2] else 0
        except Mistake as mistake:
            return self.complain(mistake.message, place)
        index = len(steps) if match[3] == "last" else index + (match[1] == "after")
        listed = as_list(written)
        new = self._steps_from(located(listed, place), place)
        steps[index:index] = new
        steps.places[index:index] = new.places
        return None

    def _steps_from(self, written: Any, place: Place) -> Seq:
        """Each step in its long form, `{kind: {options}}`."""
        steps = Seq()
        if not isinstance(written, Seq):
            self.complain("steps should be a list, with a dash before each step.", place)
            return steps
        for item, own_place in zip(written, written.places, strict=True):
            try:
                kind, options = yaml_files.name_and_options(item, "a step")
                steps.put(len(steps), located({kind: options}, own_place), own_place)
            except Mistake as mistake:
                self.complain(mistake.message, place_of(item, mistake.at, own_place))
        return steps


def load(reference: str | Path | dict[str, Any], files: list[Path]) -> tuple[Experiment, Map]:
    """The experiment, and its own file as written. Each file that is read is added to `files`."""
    if isinstance(reference, dict):
        experiment = Experiment("experiment", Map(), Place(), files)
        own = located(reference, Place())
        ancestors: list[Path] = []
    else:
        file = lookup.find(str(reference))
        experiment = Experiment(_name_of(file), Map(), Place(file, 1), files)
        own = experiment.read(file)
        ancestors = [file]
    experiment.apply(yaml_files.read(locations.CONFIGS / "defaults.yaml", []), ())
    experiment.apply(own, tuple(ancestors))
    return experiment, own


def _name_of(file: Path) -> str:
    """The file's name, or for a run that is being repeated, the name that it had."""
    name = file.stem
    if name == "config" and (found := re.match(r"# (.+?), as it", file.read_text("utf-8"))):
        name = found[1]
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name).strip(". ") or "experiment"
