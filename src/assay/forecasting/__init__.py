"""Time series: lags, baselines and forecasts."""
