"""What a user reads when something is wrong."""

from pathlib import Path

import pytest

IRIS = "data: iris\nsteps:\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            IRIS + "  - cluster:\n      model:\n        KMeans:\n          n_cluster: 5\n",
            "a.yaml:6: KMeans has no option 'n_cluster'. Did you mean 'n_clusters'?",
        ),
        (IRIS + "  - scael\n", "a.yaml:3: There is no step called 'scael'. Did you mean 'scale'?"),
        (IRIS + "  - fit: {model: LogisticRegresion}\n", "Did you mean 'LogisticRegression'?"),
        (
            IRIS + "  - drop:\n      columns:\n        - sepal_width\n        - petal_lenght\n",
            "a.yaml:6: There is no column 'petal_lenght'. Did you mean 'petal_length'?",
        ),
        (
            IRIS + "  - scale: {metod: range}\n",
            "scale has no option 'metod'. Did you mean 'method'?",
        ),
        (IRIS + "  - scale: {method: rang}\n", "but it is rang. Did you mean 'range'?"),
        (IRIS + "  - cluster: {k: three}\n", "cluster.k should be a whole number or 'auto'"),
        (IRIS + "  - cluster: {k: true}\n", "but it is true"),
        (IRIS + "  - split: {test: 20}\n", "a.yaml:3: Write the share of test rows as a number"),
        (IRIS + "  - fit\n", "a.yaml:3: fit needs the option 'model'."),
        (IRIS + "  - fit: {model: {SVC: {C: -1}}}\n", "The 'C' parameter of SVC must be"),
        (IRIS + "  - fit: {model: KMeans}\n", "needs a classifier or regressor"),
        (IRIS + "  - fit: {model: LinearRegression}\n", "'species' is a category column"),
        (IRIS + "  - cluster:\n    k: 3\n", "a.yaml:4: 'k' stands beside 'cluster'"),
        (IRIS + "  - cluster\n", "put choose_k before it"),
        (IRIS + "  - evaluate\n", "evaluate needs an earlier step that gives it the model"),
        (IRIS + "  - fit: {model: SVC}\n  - split\n", "a.yaml:4: split comes after fit"),
        (IRIS + "  - scale\n  - scale\n", "a.yaml:4: Two steps are called 'scale'"),
        (IRIS + "  - scale: {name: ../up}\n", "A step cannot be called '../up'"),
        (IRIS + "  - scale: {columns: species}\n", "'species' is a category column"),
        (IRIS + "  - drop: {columns: sepal_width}\n  - scale: {columns: sepal_width}\n", "is gone"),
        (IRIS + "  - profile\nseed: 1\nseed: 2\n", "'seed' is given twice, on line 4 and line 5"),
        (IRIS + "  - profile\nsed: 1\n", "a.yaml:4: There is no key 'sed'. Did you mean"),
        (IRIS + "  - profile\nseed: -1\n", "a.yaml:4: seed should be greater than or equal to 0"),
        (IRIS + "  - profile\ntarget: specie\n", "a.yaml:4: There is no column 'specie'"),
        (
            IRIS + "  - profile\nset: {clustr.k: 3}\n",
            "a.yaml:4: This experiment has no step or key",
        ),
        (IRIS + "  - profile\ninsert: {after fit: [scale]}\n", "has no step 'fit'"),
        (IRIS + "  - profile\nsweep: {seed: 3}\n", "a.yaml:4: The sweep needs a list"),
        (IRIS + "  - profile\nrank_by: profile.rows\n", "'rows' is not a score"),
        (IRIS + "  - profile: {a: [}\n", "a.yaml:3: This is not valid YAML"),
        (IRIS + "  - aggregate: {by: []}\n", "at least one column to group by"),
        (IRIS + "  - join: {data: null, on: species}\n", "a path or a mapping, but it is empty"),
        (IRIS + "  - fit: {model: {CurveRegressor: {curve: [a]}}}\n", "The 'curve' parameter"),
        ("data: {columns: {x: [1]}}\nsteps: [split]\n", "A split needs at least two rows"),
        ("data: irs\nsteps: [profile]\n", "Did you mean 'iris'?"),
        ("data: auto_mpg\nsteps: [{fit: {model: Ridge}}]\n", "Ridge needs numbers"),
        (
            "data: auto_mpg\nsteps: [{keep: {kind: number}}, {fit: {model: Ridge}}]\n",
            "Add `impute`",
        ),
        ("extends: a\n", "There is no experiment 'a'"),
        ("steps: [profile]\n", "The experiment needs data"),
        ("- profile\n", "An experiment is a mapping"),
        (IRIS + "  - fit: {model: {Pipeline: {steps: [SVC], memory: /tmp}}}\n", "is not allowed"),
        (IRIS + "  - fit: {model: os.system}\n", "There is no model or transformer"),
        ("data: !!python/object/apply:os.getcwd []\n", "a.yaml:1:"),
    ],
)
def test_a_mistake_is_told_with_its_place_and_nothing_is_run(assay, write, text, expected):
    finished = assay("run", write("a.yaml", text), "--jobs", 1)
    assert finished.status == 2
    assert expected in finished.err
    assert not Path("outputs").exists()


def test_all_mistakes_are_told_at_once_and_no_others(assay, write):
    file = write(
        "a.yaml",
        """
        data: auto_mpg
        descripton: Cars
        steps:
          - keep: {columns: [wieght]}
          - splt
          - scale: {method: z}
          - fit: {model: {Ridge: {alpah: 1, solver: sv}}}
          - evaluate
        """,
    )
    finished = assay("check", file, "fit.enabled=maybe")
    places = [line.partition(": ")[0] for line in finished.err.splitlines()]
    assert places == ["command line", *(f"a.yaml:{line}" for line in (2, 4, 5, 6, 7, 7))]


def test_a_mistake_in_a_parent_names_the_parent(assay, write):
    write("parent.yaml", "data: iris\nsteps:\n  - scale: {method: z}\n")
    assert assay("check", write("child.yaml", "extends: parent")).err.startswith("parent.yaml:3:")


def test_a_circle_of_parents(assay, write):
    write("b.yaml", "extends: a")
    assert (
        "a.yaml extends b.yaml extends a.yaml" in assay("check", write("a.yaml", "extends: b")).err
    )


def test_a_sweep_past_the_limit_is_refused(assay):
    values = list(range(40))
    finished = assay("run", "kmeans_iris", f"sweep.seed={values}", f"sweep.cluster.k={values}")
    assert (finished.status, "1,600 variants" in finished.err) == (2, True)


def test_a_sound_experiment_passes_the_check(assay):
    assert (
        assay("check", "kmeans_iris_sweep").out
        == "kmeans_iris_sweep: no mistakes found in 12 variants.\n"
    )
