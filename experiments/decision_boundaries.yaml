# yaml-language-server: $schema=../configs/experiment.schema.json
description: What decision boundary does each classifier draw between two moons?
data: {make_moons: {n_samples: 200, noise: 0.25}}
steps:
  - scale
  - compare_models:
      models: &classifiers
        - Perceptron
        - LogisticRegression
        - LinearDiscriminantAnalysis   # Fisher's discriminant
        - GaussianNB
        - KNeighborsClassifier
        - SVC
  - boundary: {models: *classifiers}
