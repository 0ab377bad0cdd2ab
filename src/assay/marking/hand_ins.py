"""Finding the hand-ins in what a teacher names: folders, zips, and zips of those."""

import os
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from assay.data.readers import unpacking
from assay.errors import Mistake
from assay.runs import history

KEPT_IN = "verified"  # the folder of outputs that holds the runs which were made anew
MOST_ZIPS_DEEP = 3
MOST_FILES, MOST_GIGABYTES = 100_000, 2  # in a zip, with the zips in it
_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".zipx")
_DOCUMENTS = (
    ".html",
    ".htm",
    ".mhtml",
    ".pdf",
    ".doc",
    ".docx",
    ".odt",
    ".pages",
    ".pptx",
    ".ipynb",
)
_OTHER_FORMS = _ARCHIVES + _DOCUMENTS
_PARTS_OF_A_RUN = ("config.yaml", "metrics.json", "report.html", "log.txt")


@dataclass(frozen=True)
class HandIn:
    name: str  # its path as the teacher sees it, through any zips
    path: Path
    came_in: tuple[Path, ...]  # the unpacked zips and the folder around it, which may hold its data
    obstacle: str = ""  # why there is nothing to check
    zips_deep: int = 0


def locate(reference: str, out: Path) -> Path:
    return Path(reference) if Path(reference).exists() else history.find(reference, out)


def hand_ins(top: Path, scratch: Path, skipped: Collection[Path]) -> Iterator[HandIn]:
    """Every run and sweep below `top`, and whatever was handed in that holds neither.

    Zips are unpacked below `scratch`.
    """
    return _Search(scratch, set(map(os.path.realpath, skipped))).below(
        HandIn(str(top), top, (top,))
    )


@dataclass
class _Search:
    scratch: Path
    seen: set[str]
    files_unpacked: int = 0  # from the outermost zip, and from the zips in it
    bytes_unpacked: int = 0

    def below(self, given: HandIn, *, of_many: bool = True) -> Iterator[HandIn]:
        """In a folder `of_many`, each entry is somebody's; further down, the rest is clutter."""
        try:
            one = self._unpacked(given) if given.path.is_file() else given
            entries = [] if history.is_result(one.path) else self._entries(one.path)
        except (Mistake, OSError) as error:
            yield replace(given, obstacle=str(error))
            return
        if history.is_result(one.path):
            yield one
        elif sum((one.path / name).is_file() for name in _PARTS_OF_A_RUN) > 1:
            yield replace(one, obstacle="It has no run.json. Ask for the whole run folder.")
        elif found := list(self._within(one, entries, of_many=of_many)):
            yield from found
        elif of_many:
            yield replace(given, obstacle="It holds no run folder.")

    def _within(self, one: HandIn, entries: list[Path], *, of_many: bool) -> Iterator[HandIn]:
        for path in entries:
            entry = replace(one, name=str(Path(one.name, path.name)), path=path)
            is_searched = path.is_dir() or path.suffix.lower() == ".zip"
            # A zip of one folder, as Windows and macOS make it, is only a wrapping.
            if is_searched and len(entries) == 1 and one.zips_deep:
                yield from self.below(entry, of_many=of_many)
            elif is_searched and of_many:
                found = list(self.below(entry, of_many=False))
                yield from found or [replace(entry, obstacle="It holds no run folder.")]
            elif is_searched:
                yield from self.below(entry, of_many=False)
            elif of_many and path.suffix.lower() in _OTHER_FORMS and path.name != "index.html":
                yield replace(entry, obstacle="It is neither a run folder nor a zip of one.")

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

    def _unpacked(self, one: HandIn) -> HandIn:
        if one.path.suffix.lower() != ".zip":
            raise Mistake("It is neither a run folder nor a zip of one.")
        if one.zips_deep == MOST_ZIPS_DEEP:
            raise Mistake(f"It lies more than {MOST_ZIPS_DEEP} zips deep. Unpack it.")
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        with unpacking.unharmed(), zipfile.ZipFile(one.path) as archive:
            members = archive.infolist()
            self._count(members, is_outermost=not one.zips_deep)
            for member in members:
                member.filename = member.filename.replace("\\", "/")  # as PowerShell writes them
                archive.extract(member, folder)  # it makes no link, and nothing outside the folder
        came_in = (folder, *one.came_in)
        return replace(one, path=folder, came_in=came_in, zips_deep=one.zips_deep + 1)

    def _count(self, members: list[zipfile.ZipInfo], *, is_outermost: bool) -> None:
        """Refuse a zip that would pass the limits, which the zips in one zip share."""
        if is_outermost:
            self.files_unpacked = self.bytes_unpacked = 0
        files = self.files_unpacked + len(members)
        size = self.bytes_unpacked + sum(member.file_size for member in members)
        if files > MOST_FILES or size > MOST_GIGABYTES * 1e9:
            raise Mistake(
                f"A zip, with the zips in it, may hold {MOST_FILES:,} files and "
                f"{MOST_GIGABYTES} GB. This one goes past that limit. Unpack it yourself."
            )
        self.files_unpacked, self.bytes_unpacked = files, size


def _is_assays_own(path: Path) -> bool:
    """The folders of an output folder that hold no runs of the user's."""
    return path.name in ("comparisons", "data", KEPT_IN) and (path.parent / "index.html").is_file()
