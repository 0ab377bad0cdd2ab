import pytest
from pytest import approx


def scoring(true, said, chance=None, **options):
    columns = {"t": true, "p": said} | ({"chance": chance} if chance else {})
    step = {"actual": "t", "predicted": "p"} | options
    return {"data": {"columns": columns}, "steps": [{"score_predictions": step}]}


def holds(done, **expected):
    return {name: done.metrics["score_predictions"][name] for name in expected} == approx(
        expected, abs=5e-5
    )


def test_classes(run):
    done = run("scores_of_classes")
    assert holds(
        done, precision_macro=0.2222, recall_macro=0.3333, f1_micro=1 / 3, f1_weighted=0.8 / 3
    )


def test_numbers(run):
    assert holds(run("scores_of_numbers"), mse=0.375, mae=0.5, r2=0.948608, rmse=0.375**0.5)


def test_labels(run):
    done = run("scores_of_labels")
    assert holds(done, accuracy=0.4, hamming_loss=0.3, precision_macro=0.75, recall_micro=0.8)


def test_probabilities_of_the_rarer_class_and_a_gap(run):
    done = run(
        scoring(
            list("nnnyyn"), [*"nnyyn", None], [0.1, 0.2, 0.7, 0.9, 0.4, 0], probability="chance"
        )
    )
    assert holds(done, rows=5, roc_auc=5 / 6, precision=0.5, recall=0.5)


def test_whole_numbers_can_be_measurements(run):
    assert holds(run(scoring([1, 2, 3], [1, 2, 6])), mae=1)
    assert holds(run(scoring([1, 1, 3], [1, 1, 6], kind="numbers")), mae=1)


@pytest.mark.parametrize(
    ("experiment", "told"),
    [
        (scoring(["no", "yes"], [0, 1]), "none in common"),
        (scoring([0, 1], [0, 1], predicted="t"), "its own predicted one"),
        (scoring([0, 1], [0, 1], actual=None), "needs `actual`"),
        (scoring([0, 1, 1], [0, 1, 0], [5, 80, 40], probability="chance"), "outside 0 to 1"),
        (scoring(["a", "b"], ["a", "b"], kind="numbers"), "finite numbers"),
    ],
)
def test_mistakes_are_told(mistakes, experiment, told):
    assert told in mistakes(experiment)
