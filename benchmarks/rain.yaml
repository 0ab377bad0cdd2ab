# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which of six classifiers best foretells rain?
extends: classifiers_wine
data: weather_aus
target: RainTomorrow
insert:
  before scale:
    - drop: {columns: [Date, RISK_MM]}
    - impute:       # as in rivals/classifiers.py, a gap among words stays a category of its own
        columns: [MinTemp, MaxTemp, Rainfall, Evaporation, Sunshine, WindGustSpeed, WindSpeed9am,
          WindSpeed3pm, Humidity9am, Humidity3pm, Pressure9am, Pressure3pm, Cloud9am, Cloud3pm,
          Temp9am, Temp3pm]
  after scale: [encode]
set: {compare_models.models.LogisticRegression.max_iter: 1000}
