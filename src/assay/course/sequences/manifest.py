"""What this package adds to assay; see `assay.index`."""

STEPS = {"hidden_markov": ["hidden_markov"]}
NEEDS = {"hmmlearn": ["hidden_markov"]}
SCRIPTS = {"with_exporting": ["hidden_markov"]}
