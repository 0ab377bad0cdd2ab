"""A first look at a table by hand: explore.py TABLE TARGET"""

import json
import sys

import matplotlib.pyplot as plt
import pandas as pd
import seaborn

file, target = sys.argv[1:]
rows = pd.read_csv(file, na_values=["?"])
measures = rows.select_dtypes("number")
shape = measures.agg(["skew", "kurtosis"])
shape.T.join(rows.isna().sum().rename("missing"), how="outer").to_csv("columns.csv")

seaborn.heatmap(measures.corr(), annot=True).figure.savefig("correlations.png")
figure = plt.figure(figsize=(14, 10))
for place, name in enumerate(measures.drop(columns=target).columns[:6], 1):
    seaborn.regplot(x=measures[name], y=measures[target], ax=figure.add_subplot(3, 2, place))
figure.savefig("trends.png")
seaborn.pairplot(measures[measures.columns[:7]]).savefig("pairs.png")

print(
    json.dumps({f"profile.{what}.{name}": value for (what, name), value in shape.stack().items()})
)
