"""Each of the reviewer's cautions, where it is due and where it is not."""

import numpy as np
import pandas as pd
import pytest

import assay as api

LOGISTIC = {"fit": {"model": "LogisticRegression"}}


def table(rows=400, signal=3, shift=0):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    return frame.assign(
        y=np.where(signal * frame["a"] + random.normal(size=rows) > shift, "p", "n")
    )


def tuned(values):
    grid = {"model.n_neighbors": values}
    return ["split", {"tune": {"model": "KNeighborsClassifier", "grid": grid}}]


def cautions(data, steps):
    return " ".join(
        api.run({"target": "y", "steps": steps}, data=data, cache=False, jobs=1).cautions
    )


@pytest.mark.parametrize(
    "steps",
    [
        ["split", LOGISTIC, "evaluate"],
        [{"cross_validate": {"model": "LogisticRegression"}}],
        tuned([1, 25, 250]),
    ],
)
def test_a_sound_analysis_gets_none(steps):
    assert cautions(table(), steps) == ""


SPLIT = ["split", LOGISTIC, "evaluate"]
TREE = {"model": "DecisionTreeClassifier"}
LEAKY = table().assign(paid=lambda rows: (rows["y"] == "p") * rows["b"].abs())


@pytest.mark.parametrize(
    ("caution", "data", "steps"),
    [
        ("not significantly better than the baseline", table(signal=0), SPLIT),
        ("not significantly better than the baseline", table(signal=0), [{"cross_validate": TREE}]),
        ("is overfitting", table(signal=1), ["split", {"fit": TREE}, "evaluate"]),
        ("is overfitting", table(signal=1), [{"cross_validate": TREE}]),
        ("scored on its training set", table(), [LOGISTIC, "evaluate"]),
        ("classes are imbalanced", table(shift=4), SPLIT),
        ("from 'paid' alone", LEAKY, SPLIT),
        ("kept on one side of every split", pd.concat([table(200)] * 2), SPLIT),
        (
            "kept on one side of every split",
            pd.concat([table(200)] * 2),
            [{"cross_validate": TREE}],
        ),
        ("at the edge of the grid", table(), tuned([25, 240, 250])),
        (
            "before it converged",
            table(),
            [{"fit": {"model": {"LogisticRegression": {"max_iter": 1}}}}],
        ),
    ],
)
def test_a_caution_is_given_where_it_is_due(caution, data, steps):
    assert caution in cautions(data, steps)


def test_risk_mm_is_called_out_at_the_top_of_the_report(run, shared):
    shared("weatherAUS.csv.zip")
    done = run("""
        data: weather_aus
        steps: [sample: {rows: 5000}, keep: {kind: number}, split, impute, fit: {model: GaussianNB}]
        """)
    page = (done.folder / "report.html").read_text()
    assert "from 'RISK_MM' alone" in " ".join(done.cautions)
    assert page.index("target leakage") < page.index("<table")
