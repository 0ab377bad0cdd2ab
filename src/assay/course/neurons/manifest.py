"""What this package adds to assay; see `assay.index`."""

STEPS = {"neuron": ["neuron", "activations"], "trace_learning": ["trace_learning"]}
ESTIMATORS = {
    "estimators": ["PerceptronRule", "GradientDescentRegressor", "SigmoidNetwork"],
    "classifiers": ["Winnow", "BayesianLines"],
}
SCRIPTS = {"with_exporting": ["neuron", "activations", "trace_learning"]}
