import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from assay.locations import PACKAGE

CARS = pd.read_csv(PACKAGE / "data" / "shipped" / "auto_mpg.csv")
AMERICA, EUROPE, JAPAN = (rows for _, rows in CARS.groupby("origin")["mpg"])


def on_cars(**options):
    return {"data": "auto_mpg", "steps": [{"hypothesis_test": options}]}


def same(found, expected):
    return (found["statistic"], found["p"]) == approx(tuple(expected)[:2], rel=1e-8, abs=0)


def test_the_four_classroom_tests_are_scipys(run):
    found = run("hypothesis_tests_mpg").metrics
    anova = stats.f_oneway(AMERICA, EUROPE, JAPAN)
    assert same(found["anova"], anova)
    assert found["anova"]["eta_squared"] == approx(1 / (1 + 395 / (2 * anova.statistic)))
    assert same(found["t_test"], stats.ttest_ind(JAPAN, EUROPE, equal_var=False))
    pooled = stats.ttest_ind(JAPAN, EUROPE).statistic
    assert found["t_test"]["cohens_d"] == approx(pooled * np.sqrt(1 / 79 + 1 / 70))
    ratio = JAPAN.var() / EUROPE.var()
    assert same(found["f_test"], (ratio, 2 * stats.f.cdf(ratio, 78, 69)))
    counts = pd.crosstab(CARS["model year"], CARS["origin"])
    assert same(found["chi_square"], stats.chi2_contingency(counts))
    assert found["chi_square"]["cramers_v"] == approx(stats.contingency.association(counts))


def test_students_sleep_data_gives_the_published_values(run):
    found = run("t_test_sleep").metrics
    assert found["paired"]["statistic"] == approx(4.0621, abs=5e-5)
    assert found["paired"]["interval"] == approx([0.7001, 2.4599], abs=5e-5)
    assert found["unpaired"]["p"] == approx(0.07919, abs=5e-6)
    assert (found["paired"]["significant"], found["unpaired"]["significant"]) == (True, False)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"mean": 23, "alternative": "greater"},
            stats.ttest_1samp(CARS["mpg"], 23, alternative="greater"),
        ),
        ({"by": "origin", "test": "kruskal"}, stats.kruskal(AMERICA, EUROPE, JAPAN)),
        (
            {"by": "origin", "groups": [3, 2], "test": "mann_whitney"},
            stats.mannwhitneyu(JAPAN, EUROPE),
        ),
        (
            {"columns": ["horsepower", "displacement"], "test": "paired"},
            stats.ttest_rel(CARS["horsepower"], CARS["displacement"], nan_policy="omit"),
        ),
    ],
)
def test_other_tests_are_scipys(run, options, expected):
    assert same(run(on_cars(**options)).metrics["hypothesis_test"], expected)


def test_a_two_by_two_table_with_and_without_yates(run):
    columns = {"a": list("xxxxxxyyyyyy"), "b": list("pppppqqqqqpq")}
    for yates in (True, False):
        step = {"hypothesis_test": {"columns": "a", "by": "b", "yates": yates}}
        done = run({"data": {"columns": columns}, "steps": [step]})
        assert same(
            done.metrics["hypothesis_test"], stats.chi2_contingency([[5, 1], [1, 5]], yates)
        )
        assert "4 of 4 cells expect fewer than 5" in done.cautions[0]


def test_unequal_spreads_are_pointed_out(run):
    assert "over twice" in run(on_cars(columns="displacement", by="origin")).cautions[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "Say what to compare"),
        ({"by": "origin", "test": "t"}, "there are 3"),
        ({"by": "origin", "groups": [1, 4]}, "no value '4'"),
        ({"by": "origin", "test": "paired"}, "two `columns`"),
        ({"by": "origin", "alternative": "less"}, "no direction"),
        ({"by": "weight"}, "at least two values in each group"),
        ({"columns": "car name", "mean": 1}, "holds no numbers"),
    ],
)
def test_mistakes(mistakes, options, said):
    assert said in mistakes(on_cars(**options))
