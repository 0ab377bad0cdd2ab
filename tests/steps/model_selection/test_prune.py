import numpy as np
import pytest

X = np.arange(200)
FLIPPED = (X >= 100) ^ (X % 13 == 6)


def pruned(model, y=FLIPPED, split=None):
    columns = {"x": X.tolist(), "day": (X * 7 % 200).tolist(), "y": np.where(y, "a", "b").tolist()}
    steps = [{"split": split or {}}, {"fit": {"model": model}}, "prune"]
    return {"data": {"columns": columns}, "target": "y", "steps": steps}


@pytest.mark.parametrize("model", ["DecisionTreeClassifier", "ID3Classifier"])
def test_leaves_that_only_hold_noise_are_cut(run, model):
    found = run(pruned(model)).metrics["prune"]
    assert found["leaves_before"] > 10
    assert found["leaves"] == 2


def test_test_rows_play_no_part(run):
    split = {"time": "day", "test": 0.2}
    changed = FLIPPED ^ (X * 7 % 200 >= 160)
    one, other = (run(pruned("ID3Classifier", y, split)) for y in (FLIPPED, changed))
    assert one.tables["prune/by_size"].equals(other.tables["prune/by_size"])


def test_pruning_helps_on_cars(run):
    found = run("tree_pruning").metrics
    assert found["evaluate"]["r2"] > found["unpruned"]["r2"]
    assert found["show_tree"]["leaves"] == found["prune"]["leaves"] < 20


def test_only_a_tree_can_be_pruned(mistakes):
    assert "needs one tree" in mistakes(pruned("GaussianNB"))
