"""Where a published network's weights are, and which revision they are."""

from pathlib import Path
from typing import Any, NamedTuple

from assay import index, locations
from assay.data.sources import checksum
from assay.engine import departures
from assay.errors import Mistake
from assay.extras import require
from assay.pretrained.network import pretrained_network, weights_folder
from assay.progress import listener

_COMMIT_LENGTH = 40  # the hub's client names each download's folder after its commit


class Weights(NamedTuple):
    name: str  # on the hub, or a folder's full path
    revision: str  # the hub's commit, or the folder's checksum
    folder: Path

    def record(self) -> None:
        """List the revision in the step's report."""
        what = f"revision of {self.name}"
        reason = "`predict` uses the same weights."
        departures.extend([departures.Departure("Pretrained", what, self.revision, "any", reason)])

    def network(self, shape: Any, **options: Any) -> Any:
        index.load("HOOKS", "load_keras")()  # quietly
        try:
            return pretrained_network(shape, str(self.folder), **options)
        except Exception as error:  # a file that does not fit fails in whatever reads it
            raise Mistake(
                f"{self.name} cannot be loaded as an image network: {error}. Two that can are "
                "facebook/dinov2-small and timm/resnet18.a1_in1k."
            ) from error


def require_libraries() -> None:
    for library in ("keras_hub", "huggingface_hub", "safetensors"):
        require(library, "Pretrained")


def locate(name: str, revision: str | None = None, *, download: bool = False) -> Weights:
    """The weights on this computer. Only with `download` is the hub asked, and only once."""
    require_libraries()
    by_hand = locations.downloads() / name / (revision or "main")
    try:
        folder = weights_folder(str(by_hand) if by_hand.is_dir() else name, revision, offline=True)
        (folder / "model.safetensors").stat()
    except (OSError, ValueError):
        if Path(name).is_absolute() or Path(name).exists():
            raise Mistake(f"{name} has no model.safetensors, and only that is read.") from None
        reason = "only `assay run` and `assay predict` download them"
        if download:
            listener().say(f"Downloading {name} from the Hugging Face hub.")
            try:
                (weights_folder(name, revision) / "model.safetensors").stat()
                return locate(name, revision)
            except Exception as error:  # the client passes on its HTTP library's errors too
                reason = f"they could not be downloaded ({type(error).__name__})"
        raise Mistake(
            f"The weights of {name} are not on this computer, and {reason}. Check the name, or "
            "save model.safetensors, config.json and any preprocessor_config.json from "
            f"https://huggingface.co/{name}/tree/{by_hand.name} in {by_hand}."
        ) from None
    if len(folder.name) == _COMMIT_LENGTH and not Path(name).is_dir():
        return Weights(name, folder.name, folder)
    found = checksum(folder)
    if revision not in (None, found):
        raise Mistake(f"The files in {folder} are not those of revision {revision}.")
    return Weights(str(folder), found, folder)
