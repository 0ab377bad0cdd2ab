"""Finding the hand-ins in what a teacher names: folders, zips, and zips of those."""

import os
import re
import tempfile
import zipfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from assay.data.formats import reading
from assay.errors import Mistake
from assay.runs import history

KEPT_IN = "verified"  # the folder of outputs that holds the runs which were made anew
MOST_ZIPS_DEEP = 3
MOST_FILES, MOST_GIGABYTES = 100_000, 2  # in a zip, with the zips in it
# Other forms in which a student may hand something in.
_ARCHIVE_OR_DOCUMENT = re.compile(
    r"\.(rar|7z|tar|t?gz|xz|bz2|zipx|m?html?|pdf|docx?|odt|pages|pptx|ipynb)", re.IGNORECASE
)
_PARTS_OF_A_RUN = ("config.yaml", "metrics.json", "report.html", "log.txt")


@dataclass(frozen=True)
class HandIn:
    name: str  # its path as the teacher sees it, through any zips
    path: Path
    came_in: tuple[Path, ...]  # the unpacked zips and the folder around it, which may hold its data
    obstacle: str = ""  # why there is nothing to check
    zips_deep: int = 0


class Search:
    """For every run and sweep below a path, and whatever was handed in that holds neither."""

    def __init__(self, scratch: Path, skipped: Collection[Path]) -> None:
        """Zips are unpacked below `scratch`."""
        self.scratch = scratch
        self.seen = set(map(os.path.realpath, skipped))
        self.members: list[zipfile.ZipInfo] = []  # of the outermost zip, and of the zips in it

    def below(self, given: HandIn, depth: int = 0) -> list[HandIn]:
        """Each entry at depth 1 is somebody's, and gets a line; clutter further down gets none."""
        try:
            opened = self._unpacked(given) if given.path.is_file() else given
            if history.is_result(opened.path):
                return [opened]
            if sum((opened.path / name).is_file() for name in _PARTS_OF_A_RUN) > 1:
                raise Mistake("It has no run.json. Ask for the whole run folder.")
            paths = self._entries(opened.path)
        except (Mistake, OSError) as error:
            return [replace(given, obstacle=str(error))]
        # A zip of one folder, as Windows and macOS make it, is only a wrapping.
        is_wrapping = len(paths) == 1 and opened.zips_deep
        found = []
        for path in paths:
            is_other_form = (
                _ARCHIVE_OR_DOCUMENT.fullmatch(path.suffix) and path.name != "index.html"
            )
            if path.is_dir() or path.suffix.lower() == ".zip" or (is_other_form and not depth):
                entry = replace(opened, name=str(Path(opened.name, path.name)), path=path)
                found += self.below(entry, depth if is_wrapping else depth + 1)
        if found or depth > 1:
            return found
        return [replace(given, obstacle="It holds no run folder.")]

    def _entries(self, folder: Path) -> list[Path]:
        entries = [
            path
            for path in sorted(folder.iterdir())
            if not path.name.startswith((".", "__MACOSX"))
            and os.path.realpath(path) not in self.seen  # a link can lead in a circle
            and not _is_assays_own(path)
        ]
        self.seen.update(map(os.path.realpath, entries))
        return entries

    def _unpacked(self, given: HandIn) -> HandIn:
        if given.path.suffix.lower() != ".zip":
            raise Mistake("It is neither a run folder nor a zip of one.")
        if given.zips_deep == MOST_ZIPS_DEEP:
            raise Mistake(f"It lies more than {MOST_ZIPS_DEEP} zips deep. Unpack it.")
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        with reading("a zip file", "Ask for it again."), zipfile.ZipFile(given.path) as archive:
            members = archive.infolist() + (self.members if given.zips_deep else [])
            size = sum(member.file_size for member in members)
            if len(members) > MOST_FILES or size > MOST_GIGABYTES * 1e9:
                raise Mistake(
                    f"A zip, with the zips in it, may hold {MOST_FILES:,} files and "
                    f"{MOST_GIGABYTES} GB. This one goes past that limit. Unpack it yourself."
                )
            self.members = members
            for member in archive.infolist():
                member.filename = member.filename.replace("\\", "/")  # as PowerShell writes them
                archive.extract(member, folder)  # it makes no link, and nothing outside the folder
        return HandIn(given.name, folder, (folder, *given.came_in), zips_deep=given.zips_deep + 1)


def _is_assays_own(path: Path) -> bool:
    """The folders of an output folder that hold no runs of the user's."""
    return path.name in ("comparisons", "data", KEPT_IN) and (path.parent / "index.html").is_file()
