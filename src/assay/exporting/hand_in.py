"""The files that go with a script."""

import os
from itertools import count
from pathlib import Path

from assay.exporting.layout import Code, literal


class HandIn:
    """The script's folder. Nothing is written to it until the whole script is made."""

    def __init__(self, script: Path) -> None:
        self.script = script
        self.folder = script.parent
        self.needs: dict[Path, bytes | None] = {}  # what the script reads, with any new content

    def add(self, name: str, content: bytes) -> Path:
        """A file with this content, under a name that replaces no other file."""
        stem, dot, endings = name.partition(".")
        for attempt in count(1):
            path = self.folder / (name if attempt == 1 else f"{stem}_{attempt}{dot}{endings}")
            is_there = path.is_file() and path.read_bytes() == content
            is_taken = os.path.lexists(path) or path == self.script
            if is_there or (not is_taken and self.needs.get(path, content) == content):
                break
        self.needs[path] = None if is_there else content
        return path

    def save(self, ending: str, content: bytes) -> Code:
        """The code for a new file, whose name is the script's with this ending."""
        return self._code_for(self.add(f"{self.script.stem}_{ending}", content))

    def holds(self, path: Path) -> bool:
        return path.parent.resolve().is_relative_to(self.folder)

    def include(self, path: Path) -> Code:
        """The code for one of the user's files. One from elsewhere is copied into the folder."""
        if self.holds(path):
            self.needs[path := path.parent.resolve() / path.name] = None
        else:
            path = self.add(path.name, path.read_bytes())
        return self._code_for(path)

    def _code_for(self, path: Path) -> Code:
        return Code(f"HERE / {literal(path.relative_to(self.folder).as_posix())}")
