"""The k-means study by hand: kmeans.py TABLE TARGET MAX_K [COLUMN_TO_DROP ...]"""

import json
import sys

import matplotlib.pyplot as plt
import pandas as pd
from kneed import KneeLocator
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

file, target, most, *unwanted = sys.argv[1:]
rows = pd.read_csv(file)
measures = rows.drop(columns=[target, *unwanted]).select_dtypes("number")
scaled = scale(measures.fillna(measures.median()))

curves, clusters = pd.DataFrame(index=range(1, int(most) + 1)), {}
for k in curves.index:
    fitted = KMeans(n_clusters=k, n_init=12, random_state=0).fit(scaled)
    clusters[k], curves.loc[k, "inertia"] = fitted.labels_, fitted.inertia_
    if k > 1:
        curves.loc[k, "silhouette"] = silhouette_score(scaled, fitted.labels_)
knee = KneeLocator(curves.index, curves["inertia"], curve="convex", direction="decreasing").knee
chosen = clusters[knee or 2]

for name, curve in curves.items():
    figure, axes = plt.subplots()
    axes.plot(curve.index, curve.to_numpy(), "o-")
    figure.savefig(f"{name}.png")
for dimensions, projection in (2, None), (3, "3d"):
    figure, axes = plt.subplots(subplot_kw={"projection": projection})
    axes.scatter(*scaled.T[:dimensions], c=chosen, alpha=0.5)
    figure.savefig(f"clusters_{dimensions}d.png")
pd.crosstab(rows[target], chosen, margins=True).to_csv("against_target.csv")
measures.groupby(chosen).mean().to_csv("centres.csv")

found = curves.stack().dropna()
print(json.dumps({f"choose_k.{name}.{k}": value for (k, name), value in found.items()}))
