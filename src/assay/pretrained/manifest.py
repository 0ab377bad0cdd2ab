"""What this package adds to assay; see `assay.index`."""

ESTIMATORS = {"transformer": ["Pretrained"]}
TRAITS = {"transformer": ["Pretrained"]}
WEIGHTS = {"weights": ["Pretrained"]}
HOOKS = {"with_networks": ["layer_blocks", "trusts_saved_layer"]}
SCRIPTS = {"with_exporting": ["make_pretrained", "make_pretrained_layer"]}
NEEDS = {"keras_hub": ["Pretrained"]}
