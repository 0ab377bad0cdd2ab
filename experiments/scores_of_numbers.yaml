# yaml-language-server: $schema=../configs/experiment.schema.json
description: What are the MAE, MSE, RMSE and R² of four predictions?
data:
  columns:
    value: [3, -0.5, 2, 7]
    predicted: [2.5, 0, 2, 8]
steps:
  - score_predictions: {actual: value, predicted: predicted}
