"""Three jobs from a raw file to their answer."""

import pandas as pd
from pytest import approx
from sklearn.metrics import r2_score

import assay as api


def test_churn_from_tuning_to_a_ranked_list(run, shared, assay):
    file = shared("wild/Telco-Customer-Churn.csv")
    done = run(f"""
        data: {file}
        target: Churn
        positive: Yes
        id: customerID
        steps:
          - split: {{test: 0.2}}
          - impute
          - scale
          - encode
          - tune:
              model: LogisticRegression
              grid: {{model.C: [0.1, 1, 10]}}
              score: average_precision
          - threshold: {{costs: {{missed: 5, false_alarm: 1}}}}
          - evaluate
        """)
    # For calibrated probabilities, the cheapest threshold is 1 / (1 + 5).
    assert done.metrics["threshold"]["threshold"] == approx(1 / 6, abs=0.05)
    assert 0.82 < done.metrics["evaluate"]["roc_auc"] < 0.87
    tested = pd.read_csv(file).iloc[done.tables["evaluate/predictions"]["row"] - 1]
    tested.drop(columns="Churn").to_csv("new.csv", index=False)
    assert assay("predict", done.folder, "new.csv", "-o", "ranked.csv").status == 0
    likeliest = pd.read_csv("ranked.csv").nlargest(100, "probability_Yes")["customerID"]
    assert tested.set_index("customerID")["Churn"][likeliest].eq("Yes").mean() > 0.65


def test_survival_on_the_titanic(run, shared):
    done = run(f"""
        extends: classification
        data: {shared("wild/titanic.csv")}
        target: Survived
        id: PassengerId
        insert:
          first:
            - derive: {{columns: {{family: SibSp + Parch, master: "contains(Name, 'Master.')"}}}}
            - drop: {{columns: [Name, Ticket, Cabin]}}
          last:
            - explain: {{folds: 3, repeats: 1}}
        """)
    assert done.metrics["evaluate"]["accuracy"] > 0.77
    assert next(iter(done.metrics["explain"]["importance"])) == "Sex"


def test_hourly_carbon_monoxide_from_its_past(run, shared):
    file = shared("wild/AirQualityUCI.csv")
    done = run(f"""
        data: {{path: {file}, missing: [-200]}}
        target: CO(GT)
        steps:
          - lag: {{columns: [CO(GT)], lags: [1, 2, 24]}}
          - keep: {{columns: [Date, Time, CO(GT)_lag1, CO(GT)_lag2, CO(GT)_lag24]}}
          - split: {{test: 0.2, time: Date}}
          - impute
          - encode
          - compare_models: {{models: [Ridge, DummyRegressor]}}
          - evaluate
        """)
    hourly = pd.read_csv(file, sep=";", decimal=",", na_values=-200)["CO(GT)"]
    tested = done.tables["evaluate/predictions"]
    rows = tested["row"].to_numpy() - 1
    assert rows.min() > 0.75 * 9357 and tested["true"].tolist() == approx(hourly[rows].tolist())
    as_last_hour = r2_score(hourly[rows], hourly.ffill().shift()[rows])
    assert as_last_hour < done.metrics["evaluate"]["r2"] < 0.9
    again = api.predict(done, file)["prediction"][rows]
    assert again.tolist() == approx(tested["predicted"].tolist())
