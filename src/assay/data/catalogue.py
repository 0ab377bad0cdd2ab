"""The data sets that have a name, as configs/catalogue.yaml lists them."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from assay import locations, yaml_files
from assay.errors import Mistake
from assay.progress import listener


@cache
def entries() -> dict[str, dict[str, Any]]:
    return yaml_files.plain(yaml_files.read(locations.CONFIGS / "catalogue.yaml", []))


def file_of(name: str) -> Path | None:
    """The entry's file, downloaded if need be; None for data that a library supplies."""
    entry = entries()[name]
    if "url" in entry:
        return download(entry["url"], locations.downloads() / entry["file"], entry["sha256"])
    return locations.PACKAGE / "data" / "shipped" / entry["file"] if "file" in entry else None


def download(url: str, file: Path, sha256: str) -> Path:
    """Fetch `file` unless it is there. It appears only once it is whole and its checksum holds."""
    if file.is_file():
        if hashlib.sha256(file.read_bytes()).hexdigest() == sha256:
            return file
        # It may be the user's own edited copy, so it is not replaced.
        raise Mistake(
            f"{file} differs from the published file at {url}. Delete it to download it again, "
            "or give its path as the data to use it as it is."
        )
    import pooch

    listener().say(f"Downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{sha256}", file.name, file.parent)
    except (OSError, ValueError) as error:
        raise Mistake(
            f"Could not download {url} ({type(error).__name__}: {str(error)[:160]}). Fetch it "
            f"by hand and save it as {file}, or set ASSAY_DATA to a folder that holds it."
        ) from error
    return file
