"""Machine-learning experiments written in YAML, run on scikit-learn and Keras."""

__version__ = "0.1.0"
