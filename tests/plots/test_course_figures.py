import pytest


def test_a_trees_drawing_has_the_datas_own_units_and_unweighted_rows(figures_of):
    columns = {"x": [n / 1e5 for n in range(8)], "y": list("aaaaaabb")}
    fit = {"fit": {"model": {"DecisionTreeClassifier": {"class_weight": "balanced"}}}}
    steps = ["scale", fit, "show_tree"]
    figure = figures_of({"data": {"columns": columns}, "target": "y", "steps": steps})
    root, left, _ = (box.get_text() for box in figure["show_tree/tree"].axes[0].texts)
    assert "rows = [6, 2]" in root
    assert float(left.splitlines()[0].removeprefix("x ≤ ")) == pytest.approx(5.5e-5)


def test_id3s_drawing_has_a_branch_for_each_category(figures_of):
    (axes,) = figures_of("id3_tennis")["show_tree/tree"].axes
    below_root = [text.get_text() for text in axes.texts if text.get_position()[1] == 1]
    assert [text.splitlines()[0] for text in below_root] == [
        "outlook = overcast",
        "outlook = rain",
        "outlook = sunny",
    ]
    assert "rows = [0, 4]" in below_root[0]
