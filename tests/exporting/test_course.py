"""The course's steps export with any of their options, and an edit to the script takes effect."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore")
TWO_CLASSES = "data: table.csv, target: kind, steps: [keep: {columns: [a, b]}"
TABLE = "data: table.csv, steps: ["
STEPS = [
    TABLE + "neuron: {weights: {a: 2, b: -1}, bias: 0.5, activation: tanh}",
    TABLE + "activations: {column: a, functions: [relu, softmax]}",
    TWO_CLASSES + ", trace_learning: {model: {PerceptronRule: {weights: [1, -1]}}, rates: [1]}",
    TWO_CLASSES + ", split, scale, trace_learning: {model: PerceptronRule}, evaluate, refit",
    TWO_CLASSES + ", trace_learning: {model: {SigmoidNetwork: {epochs: 30}}, at: [5]}, threshold",
    "data: table.csv, target: b, steps: [keep: {columns: [a, die]}, scale, "
    "trace_learning: {model: GradientDescentRegressor}, evaluate",
    TABLE + "hypothesis_test: {columns: c, by: die, groups: [2, 1], alternative: less, test: t}",
    TABLE + "hypothesis_test: {columns: c, by: die, test: kruskal}",
    TABLE + "hypothesis_test: {columns: [a, c], test: mann_whitney}",
    TABLE + "hypothesis_test: {columns: [a, c], test: paired, alpha: 0.1}",
    TABLE + "hypothesis_test: {columns: kind, by: die, groups: [1, 3], yates: false}",
    TABLE + "density: {column: c, bandwidth: 0.2}",
    TABLE + "derive: {columns: {far: 1 / (day + 0.000001)}}, density: {column: far}",
    TABLE + "density: {column: die, method: proportion, of: 2}",
    TABLE + "hidden_markov: {columns: die, emits: symbols, sequence: kind, time: day, tries: 2}",
    "data: table.csv, target: kind, steps: [impute, "
    "hidden_markov: {columns: [a, c], start: [1, 0], time: month, tries: 2}",
    TABLE + "hidden_markov: {columns: a, refine: true, start: [0.5, 0.5], "
    "transitions: [[0.9, 0.1], [0.1, 0.9]], means: {a: [-1, 1]}, deviations: {a: [1, 1]}}",
    TWO_CLASSES + ", scale, fit: {model: ID3Classifier}, prune: {score: f1}, show_tree",
    "data: table.csv, target: kind, steps: [keep: {columns: [words]}, "
    "transform: {model: TfidfVectorizer}, fit: {model: DecisionTreeClassifier}, show_tree",
    TWO_CLASSES + ", fit: {model: {BaggingClassifier: {max_features: 1}}}, show_tree: {depth: 1}",
    "data: table.csv, target: b, steps: [keep: {columns: [a, c, kind, day]}, split: {time: day}, "
    "drop: {columns: day}, encode, fit: {model: DecisionTreeRegressor}, prune: {score: mae}, "
    "show_tree",
]


@pytest.mark.parametrize("experiment", STEPS, ids=lambda text: text.partition("[")[2][-60:])
def test_any_options_give_the_runs_metrics(experiment, run, exported):
    if "hidden_markov" in experiment:
        pytest.importorskip("hmmlearn")
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 3)).round(3), columns=["a", "b", "c"])
    table["c"] = table["c"].mask(table["c"] > 1.2)
    table["kind"] = np.where(table["a"] + random.normal(size=60) > table["b"], "up", "down")
    table["die"] = random.integers(1, 4, 60)
    table["day"] = random.permutation(60)
    table["month"] = pd.date_range("2001", periods=60, freq="MS")[table["day"]].strftime("%b %Y")
    table["words"] = [" ".join(random.choice(["red cat", "dog", "old hat"], 8)) for _ in range(60)]
    table.to_csv("table.csv", index=False)
    done = run(f"{{{experiment}]}}\n")
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)


def test_faces_are_found_described_and_matched(run, exported, tmp_path):
    skimage = pytest.importorskip("skimage")
    for name, photograph in ("eileen", skimage.data.astronaut()), ("cat", skimage.data.chelsea()):
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number in range(4):
            part = photograph[8 * number :, 130 + 9 * number :][:200:3, :200:3]
            Image.fromarray(part).save(tmp_path / "photos" / name / f"{number}.png")
    done = run(f"""
        data: {{path: {tmp_path / "photos"}, size: 64}}
        steps: [detect_faces, crop_faces, hog, identify_faces: {{folds: 2, distance: euclidean}},
                verify_faces: {{folds: 4}}]
    """)
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done)
    assert ran.values["counts"].sum() == done.metrics["detect_faces"]["faces"] > 0
    assert ran.values["predict"](ran.values["images"]).tolist() == ["cat"] * 4 + ["eileen"] * 4


def test_the_shipped_faces_are_identified_by_their_eigenfaces(run, exported, shared):
    done = run("faces_identify", f"data={shared('olivetti_faces.npz')}")
    ran = exported(done)
    assert ran.is_plain and ran.agrees_with(done) and "components, as images" in ran.source


def test_the_perceptron_learns_other_data(run, exported):
    done = run("perceptron_and")
    ran = exported(done, edit=lambda source: source.replace("[0, 0, 0, 1]", "[0, 1, 1, 1]"))
    assert ran.values["predict"](ran.values["data"]).tolist() == [0, 1, 1, 1]
    assert ran.values["history"][-1] == pytest.approx([1, 1])


def test_the_drawing_and_the_rules_follow_max_depth(run, exported):
    done = run("tree_iris", "boundary.enabled=false")
    ran = exported(done, edit=lambda text: text.replace("er(max_depth=3", "er(max_depth=1"))
    assert ran.values["tree"].get_n_leaves() == ran.out.count("--- class:") == 2
