import io
import re
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import assay as api
from assay import scores

matplotlib.use("agg")
# Beside its main score, the metrics that a step's code must print, where the run has them.
PRINTED = {
    "choose_k": ["inertia", "silhouette", "bic"],
    "cluster": ["inertia", "silhouette", "purity", "adjusted_rand", "inertia_by_iteration"],
    "evaluate": [name for name in scores.METRICS if not re.search("auc|loss|average", name)],
    "threshold": ["threshold", "precision", "recall"],
    "correlate": ["r", "covariance"],
    "trends": ["slope", "intercept", "r"],
    "profile": ["mean"],
    "associations": ["with_target", "cramers_v"],
    "reduce": ["eigenvalues", "variance_explained"],
    "fit": ["priors"],
    "validation_curve": ["train", "validation"],
    "learning_curve": ["train", "validation"],
    "bias_variance": ["error", "bias", "variance"],
    "information_criteria": ["log_likelihood", "aic", "bic", "mdl", "risk"],
    "score_predictions": ["mae", "rmse", "f1_macro", "recall_micro", "hamming_loss", "roc_auc"],
    "explain": ["importance", "dependence"],
    "boundary": ["area"],
    "describe_clusters": ["explained"],
    "distances": ["distance"],
    "outliers": ["average_precision", "precision", "recall"],
    "convolve": ["active"],
    "neuron": ["sums", "outputs"],
    "activations": ["step", "sigmoid", "tanh", "relu", "softmax"],
    "trace_learning": ["weights", "least_squares", "by_rate"],
    "show_tree": ["gains", "importances", "gini", "entropy", "variance", "out_of_bag"],
    "prune": ["ccp_alpha"],
    "hypothesis_test": ["statistic", "df", "p", "interval", "cohens_d", "cramers_v", "eta_squared"],
    "density": ["bandwidth", "peaks", "maximum_likelihood", "map", "interval", "predictive_std"],
    "hidden_markov": [
        *["log_likelihood", "path_log_probability", "adjusted_rand"],
        *["start", "transitions", "emissions", "means", "deviations"],
    ],
    "identify_faces": ["within_rank"],
    "verify_faces": ["threshold", "roc_auc"],
    "fit_curve": ["predictions"],
    "predict_values": ["predictions"],
}


def _floats(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [number for item in items for number in _floats(item)]
    return [value] if isinstance(value, float) else []


def assert_same(ours, expected):
    ours, expected = (pd.Series(np.asarray(one).tolist()) for one in (ours, expected))
    pd.testing.assert_series_equal(ours, expected, check_dtype=False)


@dataclass
class Ran:
    source: str
    out: str
    values: dict

    @property
    def is_plain(self):
        return not re.search(r"^\s*(from|import) assay", self.source, re.MULTILINE)

    def prints(self, value, within=1e-6):
        numbers = np.array(re.findall(r"-?\d+\.?\d*(?:e[-+]\d+)?", self.out), float)
        return np.isclose(numbers, value, rtol=1e-5, atol=within).any()

    def agrees_with(self, run):
        """It prints the run's metrics, and its `predict` gives what the run's model does."""
        for section in run.sections:
            found = run.metrics.get(section["name"], {})
            for name in [section["score"], *PRINTED.get(section["step"], ())]:
                for value in _floats(found.get(name)):
                    assert self.prints(value), f"{section['name']}.{name} has {value}"
            if nested := found.get("nested"):
                assert self.prints(nested[section["score"]])
        if (run.folder / "model").is_dir() and self.is_plain and "features" in self.values:
            rows = self.values["data"]
            if "def apply_" not in self.source:
                expected = np.ravel(run.model.pipeline.predict(rows[run.model.columns]))
                assert_same(self.values["predict"](rows), expected)
        return True


@pytest.fixture
def exported(monkeypatch):
    """Export a run and run the script, from another folder. Unless it says so, without assay."""
    from matplotlib import pyplot as plt

    titles = []

    def show():
        titles.append(plt.gcf().get_suptitle() or plt.gcf().axes[0].get_title())
        plt.close("all")

    monkeypatch.setattr(plt, "show", show)
    monkeypatch.setattr(plt, "tight_layout", lambda: None)  # it would render the figure
    monkeypatch.setattr(api, "run", partial(api.run, jobs=1))

    def exported(run, file="hand_in/script.py", edit=str):
        """`edit` changes the source first. Without a run, the file is run as it is."""
        file = api.export(run, file) if run else Path(file).resolve()
        source = edit(file.read_text("utf-8"))
        file.write_text(source, "utf-8")
        titles.clear()
        with monkeypatch.context() as patched, redirect_stdout(io.StringIO()) as out:
            patched.syspath_prepend(file.parent)
            for name in list(sys.modules):
                if name.startswith("definitions"):
                    del sys.modules[name]
                elif name.split(".")[0] == "assay" and "CALLS ASSAY" not in source:
                    patched.setitem(sys.modules, name, None)
            with matplotlib.rc_context(), pd.option_context("display.max_columns", None):
                values = {"__file__": str(file), "__name__": "__main__"}
                exec(compile(source, file, "exec"), values)
        assert all(titles) or "CALLS ASSAY" in source
        return Ran(source, out.getvalue(), values)

    return exported
