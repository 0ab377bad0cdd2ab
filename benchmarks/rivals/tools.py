"""The jobs in other tools, each in its own environment: tools.py FUNCTION TABLE [TARGET]"""

import json
import sys

import pandas as pd


def profiling(rows):
    import data_profiling

    report = data_profiling.ProfileReport(rows, progress_bar=False)
    report.to_file("report.html")
    columns = report.get_description().variables
    return {f"profile.missing.{name}": int(about["n_missing"]) for name, about in columns.items()}


def skrub(rows):
    import skrub

    report = skrub.TableReport(rows, verbose=0)
    report.write_html("report.html")
    return {
        f"profile.missing.{one['name']}": int(one["null_count"])
        for one in report._summary["columns"]
    }


def pycaret_clusters(rows, target):
    from pycaret.clustering import ClusteringExperiment

    study = ClusteringExperiment()
    study.setup(rows.drop(columns=target), normalize=True, session_id=0, verbose=False)
    clusters = study.create_model("kmeans", num_clusters=3, verbose=False)
    silhouette = study.pull()["Silhouette"].iloc[0]
    for kind in "elbow", "silhouette", "cluster":
        study.plot_model(clusters, plot=kind, save=True)
    return {"cluster.silhouette": float(silhouette)}


def pycaret_classifiers(rows, target):
    from pycaret.classification import ClassificationExperiment

    study = ClassificationExperiment()
    study.setup(rows, target=target, fold=5, normalize=True, session_id=0, verbose=False)
    winner = study.compare_models(["lr", "knn", "nb", "dt", "rf", "svm"], verbose=False)
    accuracy = study.pull().loc["lr", "Accuracy"]
    study.plot_model(winner, plot="confusion_matrix", save=True)
    return {"compare_models.scores.LogisticRegression.accuracy": float(accuracy)}


function, file, *rest = sys.argv[1:]
print(json.dumps(globals()[function](pd.read_csv(file, na_values=["?"]), *rest)))
