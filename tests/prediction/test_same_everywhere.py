"""Seeded chains of steps: the raw file predicts as it was scored, whole, in parts and shuffled."""

import shutil

import numpy as np
import pandas as pd
import pytest

import assay as api

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SHOPS = [f"{n:03}" for n in range(24)]


def sales(random):
    rows = pd.MultiIndex.from_product(
        [SHOPS, pd.date_range("2024-01-01", periods=10).astype(str)], names=["shop", "day"]
    ).to_frame(index=False)
    size = len(rows)
    rows = rows.assign(
        price=np.where(random.random(size) < 0.05, np.nan, random.uniform(1, 9, size).round(2)),
        e=random.integers(0, 5, size),
        area=random.uniform(0, 1, size).round(3),
        plan=random.choice(["basic", "plus", "gold"], size),
        member=random.choice([True, False], size),
    )
    rows["y"] = (rows["e"] * 2 + rows["price"].fillna(3) + random.normal(size=size)).round(2)
    other = pd.DataFrame({"shop": SHOPS[2:], "area": random.uniform(50, 90, 22).round(1)})
    other.assign(town=random.choice(["x", "y"], 22)).to_csv("shops.csv", index=False)
    return rows.sample(frac=0.95, random_state=0).reset_index(drop=True)


def chain(random):
    """An experiment, and whether its rows are summed up by shop."""

    def some(*steps):
        return [
            step for step in random.permutation(np.array(steps, object)) if random.random() < 0.6
        ]

    unmatched = random.choice(["keep", "drop"]).item()
    steps = [{"keep": {"columns": ["shop", "day", "price", "e", "plan", "member", "y"]}}]
    steps = steps if random.random() < 0.5 else [{"drop": {"columns": "area"}}]
    steps += some(
        {"join": {"data": "shops.csv", "on": "shop", "unmatched": unmatched}},
        {"filter": {"where": "e > 0 or member"}},
        {"drop_repeats": {"columns": ["shop", "e", "price"]}},
        {"map": {"column": "plan", "values": {"basic": 0, "plus": 1, "gold": 5}}},
        {"derive": {"columns": {"price": "price * 2", "tier": "where(member, 'in', 'out')"}}},
        {"derive": {"columns": {"power": "e^(price / 9)", "share": "y / price"}}},
        {"date_parts": {"column": "day", "parts": ["weekday"]}},
    )
    shape, split = random.choice(["rows", "lag", "aggregate"]), {}
    if shape == "lag":
        lag = {"columns": ["y", "price"], "lags": [1, 2], "time": "day", "group": "shop"}
        steps.append({"lag": lag | {"count": random.choice(["rows", "periods"]).item()}})
        steps += some({"filter": {"where": "not missing(y_lag2)"}})
        split = [{"time": "day"}, {"group": "shop"}][random.integers(2)]
    if shape == "aggregate":
        summaries = {"price": ["sum", "count"], "e": "max", "plan": "distinct", "y": "mean"}
        steps.append({"aggregate": {"by": "shop", "columns": summaries}})
        steps += some({"derive": {"columns": {"each": "price_sum / price_count"}}})
    steps.append({"drop": {"columns": ["shop"] if shape == "aggregate" else ["shop", "day"]}})
    steps.insert(-1, {"split": split})
    target = "y"
    model = random.choice(["Ridge", "DecisionTreeRegressor", "LogisticRegression"]).item()
    if model == "LogisticRegression":
        target = "good"
        steps.insert(-2, {"derive": {"columns": {"good": "y > 9"}}})
    steps += ["impute", "encode", *some("scale"), {"fit": {"model": model}}]
    steps += some({"threshold": {"value": 0.3}}) if target == "good" else []
    for at, step in enumerate(steps):
        if isinstance(step, dict):
            next(iter(step.values()))["name"] = f"step{at}"
    return {"data": "sales.csv", "target": target, "steps": [*steps, "evaluate"]}, shape


@pytest.mark.parametrize("seed", range(12))
def test_the_raw_file_predicts_as_it_was_scored(run, seed):
    random = np.random.default_rng(seed)
    rows = sales(random)
    rows.to_csv("sales.csv", index=False)
    experiment, shape = chain(random)
    done = run(experiment)
    scored = done.tables["evaluate/predictions"]
    folder = shutil.move(done.folder, "moved")
    pd.DataFrame().to_csv("shops.csv")
    rows["row"] = rows.index + 1
    # Which of two repeats stays depends on their order, so shuffling keeps that within a shop.
    shuffled = rows.iloc[
        np.argsort(random.permutation(24)[rows["shop"].astype(int)], kind="stable")
    ]
    if not any("drop_repeats" in step for step in experiment["steps"]):
        shuffled = rows.sample(frac=1, random_state=seed)
    halves = [rows[rows["shop"] < "012"], rows[rows["shop"] >= "012"]]
    for parts in ([rows], [shuffled], halves):
        said = []
        for part in parts:
            part.to_csv("new.csv", index=False)
            said.append(api.predict(folder, "new.csv"))
            assert len(said[-1]) == (part["shop"].nunique() if shape == "aggregate" else len(part))
        said = pd.concat(said)
        if shape == "aggregate":
            said = said.set_index(said["shop"].astype(int)).loc[scored["shop"].astype(int)]
        else:
            said = said.set_index("row").loc[scored["row"]]
        for ours in said.columns.intersection(["prediction", "probability_1"]):
            theirs = scored[ours.replace("prediction", "predicted")]
            np.testing.assert_allclose(said[ours].astype(float), theirs, atol=1e-9)
