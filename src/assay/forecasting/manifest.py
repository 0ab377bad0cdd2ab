"""What this package adds to assay; see `assay.index`."""

STEPS = {"lag_step": ["lag"]}
EDITS = {"lag": ["Lag"]}
HOOKS = {
    "backtest": ["Backtest"],
    "baselines": ["naive_forecasts"],
    "periods": ["spacing"],
    "timeline": ["timeline"],
    "with_prediction": ["features_of_series"],
}
SCRIPTS = {"with_exporting": ["edit_lag", "evaluate_ahead"]}
