import io
import re
import runpy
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


@dataclass
class Ran:
    source: str
    out: str
    values: dict

    @property
    def is_plain(self):
        return not re.search(r"^\s*(from|import) assay", self.source, re.MULTILINE)

    def prints(self, value, within=5.1e-5):
        numbers = np.array(re.findall(r"-?\d+\.\d{4,}(?:e[-+]\d+)?", self.out), float)
        return np.isclose(numbers, value, rtol=1e-6, atol=within).any()

    def agrees_with(self, run):
        """Its scores are the run's, and its model predicts what the run's does."""
        for section in run.sections:
            found = run.metrics.get(section["name"], {})
            names = [section["score"], "threshold", "silhouette"]
            if section["step"] in ("evaluate", "cluster"):
                names += [name for name in found if name in scores.METRICS and name != "entropy"]
            for name in names:
                if isinstance(value := found.get(name), float) and not self._omits(name):
                    assert self.prints(value), f"{section['name']}.{name} is {value}"
            if nested := found.get("nested"):
                assert self.prints(nested[section["score"]])
        if (run.folder / "model").is_dir() and self.is_plain and "features" in self.values:
            rows = self.values["data"][run.model.columns]
            ours, theirs = (
                pd.Series(np.ravel(one.predict(rows)))
                for one in (run.model.pipeline, self.values["model"])
            )
            pd.testing.assert_series_equal(ours, theirs, check_dtype=False)
        return True

    def _omits(self, name):
        return name in ("roc_auc", "log_loss", "average_precision") and name not in self.source


@pytest.fixture
def exported(monkeypatch):
    """Export a run and run the script, from another folder. Unless it says so, without assay."""
    from matplotlib import pyplot as plt

    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    monkeypatch.setattr(api, "run", partial(api.run, jobs=1))

    def exported(run, file="hand_in/script.py"):
        source = api.export(run, file).read_text("utf-8")
        with monkeypatch.context() as patched, redirect_stdout(io.StringIO()) as out:
            if "CALLS ASSAY" not in source:
                for name in [name for name in sys.modules if name.split(".")[0] == "assay"]:
                    patched.setitem(sys.modules, name, None)
            with matplotlib.rc_context():
                values = runpy.run_path(str(Path(file).resolve()), run_name="__main__")
        return Ran(source, out.getvalue(), values)

    return exported
