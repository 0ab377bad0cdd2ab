"""What this package adds to assay; see `assay.index`."""

STEPS = {"neuron": ["neuron", "activations"], "trace_learning": ["trace_learning"]}
ESTIMATORS = {
    "linear": ["PerceptronRule", "GradientDescentRegressor", "Winnow", "BayesianLines"],
    "sigmoid_network": ["SigmoidNetwork"],
}
