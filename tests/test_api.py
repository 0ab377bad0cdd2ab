"""assay from Python, and in a real Jupyter kernel."""

import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import run_kernel

import assay

LINE = {"target": "y", "steps": [{"fit": {"model": "LinearRegression"}}, "evaluate"]}


def test_a_dict_and_a_data_frame_give_metrics_tables_figures_and_a_model():
    frame = pd.DataFrame({"x": np.arange(5) / 3, "y": np.arange(5) + 1})
    done = assay.run(LINE, data=frame, jobs=1)
    assert done.metrics["fit"]["coefficients"]["x"] == pytest.approx(3)
    assert done.tables["evaluate/predictions"]["true"].tolist() == [1, 2, 3, 4, 5]
    assert done.figures["fit/line"].format == "PNG"
    assert done.model.pipeline.predict(pd.DataFrame({"x": [10.0]})) == pytest.approx([31])
    assert assay.load(done.folder).metrics == assay.run(done.folder, jobs=1).metrics


def test_a_mistake_is_raised():
    with pytest.raises(assay.Mistake, match="Did you mean 'k'"):
        assay.run("kmeans_iris", {"cluster.kk": 3}, jobs=1)


def test_the_callers_settings_are_left_as_they_were(python):
    script = """
import gc, logging, os, signal, warnings
import matplotlib.pyplot as plt, numpy, sklearn.cluster, scipy.stats
import assay

def settings():
    root = logging.getLogger()
    return (
        dict(plt.rcParams), plt.get_fignums(), root.level, root.handlers[:], gc.get_threshold(),
        gc.isenabled(), gc.get_freeze_count(), signal.getsignal(signal.SIGINT), os.nice(0),
        sklearn.get_config(), numpy.random.get_state()[1].tolist(), numpy.geterr(),
    )

plt.rcParams["font.size"] = 20
plt.figure()
before = settings()
for jobs in 1, 2:
    assay.run("kmeans_iris", jobs=jobs, cache=False).model
assay.compare("kmeans_iris")._repr_html_()
import scipy.signal, skops.io._trusted_types as trusted
print(before == settings(), "Parameters" in scipy.signal.welch.__doc__)
print(bool(trusted.PRIMITIVE_TYPE_NAMES))
"""
    finished = python("-c", script, MPLBACKEND="Agg")
    assert finished.out.split() == ["True"] * 3, finished.err


def test_libraries_that_a_run_loaded_in_part_are_whole_for_the_caller(python):
    script = """
import assay
assay.run("kmeans_iris", jobs=1)
import kneed, skops.io, sklearn.svm
kneed.KneeLocator([1, 2, 3, 4], [9, 3, 2, 1], curve="convex", direction="decreasing").plot_knee()
print(skops.io.loads(skops.io.dumps(sklearn.svm.SVC(C=2))).C)
"""
    finished = python("-c", script, MPLBACKEND="Agg")
    assert finished.out.split() == ["2"], finished.err


def test_a_run_a_sweep_and_a_comparison_show_in_jupyter():
    cells = {
        "import assay; first = assay.run('kmeans_iris'); first": "three iris species",
        "assay.run('kmeans_iris', {'sweep.cluster.k': [2, 3]})": "cluster.k",
        "assay.compare(first, assay.run('kmeans_iris', {'scale.method': 'range'}))": "scale.method",
        "first.tables['cluster/assignments']": "<table",
    }
    with run_kernel() as kernel:
        for code, expected in cells.items():
            messages = []
            reply = kernel.execute_interactive(code, output_hook=messages.append, timeout=120)
            assert reply["content"]["status"] == "ok", reply["content"]
            (shown,) = (one for one in messages if one["msg_type"] == "execute_result")
            assert expected in shown["content"]["data"]["text/html"]
            assert not any(one["msg_type"] == "stream" for one in messages)
