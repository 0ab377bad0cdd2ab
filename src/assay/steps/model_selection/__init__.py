"""Steps that choose among models and hyperparameters."""
