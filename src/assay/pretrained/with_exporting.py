"""A published network as plain Keras code."""

from typing import Any

from sklearn.preprocessing import FunctionTransformer

from assay.exporting.layout import Code, call
from assay.exporting.script import Script
from assay.pretrained.network import pretrained_network
from assay.pretrained.weights import locate


def image_features(X: Any, network: Any) -> Any:
    """From rows of pixels to the features that the network computes."""
    return network.predict(X.reshape(-1, *network.input_shape[1:]))


def make_pretrained(script: Script, transformer: Any) -> Code:
    network = make_pretrained_layer(script, **transformer.get_params())
    if network not in script.variables:
        script.variables[network] = name = script.new_name("pretrained")
        script.code("$name = $network", name=name, network=network)
    function = f"lambda X: {script.source(image_features)}(X, {script.variables[network]})"
    return call(script.source(FunctionTransformer), Code(function))


def make_pretrained_layer(
    script: Script, shape: Any, name: str, revision: Any, **options: Any
) -> Code:
    name, revision, _ = locate(name, revision)
    return call(script.source(pretrained_network), shape, name, revision, **options)
