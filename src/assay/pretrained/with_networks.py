"""A published network as a layer of KerasClassifier and KerasRegressor."""

from collections.abc import Callable
from typing import Any

from assay._compat import import_keras_hub
from assay.errors import Mistake
from assay.networks.layers import Stack
from assay.pretrained.weights import locate, require_libraries

_KEEP_PIXEL_VALUES = ("Random", "Resizing", "CenterCrop")


def pretrained(
    name: str, revision: str | None = None, size: int = 224, trainable: bool = False
) -> Callable[[Stack], None]:
    """A published image network, frozen unless it is `trainable`. It gives a row of features."""

    def apply(stack: Stack) -> None:
        require_libraries()
        if len(stack.shape) != 3 or not all(
            kind.startswith(_KEEP_PIXEL_VALUES) for kind in stack.used
        ):
            raise Mistake(
                "Pretrained needs images, and scales their pixels itself. Put it first, or after "
                "only augmentation such as RandomFlip."
            )
        options = {"name": name, "revision": revision, "size": size, "trainable": trainable}
        stack.add_network("Pretrained", _network, **options)

    return apply


def _network(shape: Any, name: str, revision: str | None, **options: Any) -> Any:
    weights = locate(name, revision)
    weights.record()
    return weights.network(shape, **options)


def layer_blocks() -> dict[str, Any]:
    return {"Pretrained": pretrained}


def trusts_saved_layer(module: str, name: str) -> bool:
    """Whether a saved network may hold this class. If so, Keras can then find it."""
    if not (module.startswith("keras_hub.src.models.") and name.endswith("Backbone")):
        return False
    require_libraries()
    return hasattr(import_keras_hub().models, name)
