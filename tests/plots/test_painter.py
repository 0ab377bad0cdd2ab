"""How many processes draw the figures."""

from unittest.mock import Mock

import pytest

from assay.runs import painter

CLUSTERING = [("cluster", "cluster", {})]
SCORING = [("evaluate", "evaluate", {})]


@pytest.fixture
def new_pool(monkeypatch):
    monkeypatch.setattr(painter, "_pools", {})
    monkeypatch.setattr(painter, "_pool", Mock())
    return painter._pool


@pytest.mark.parametrize(
    ("cores", "steps", "processes"),
    [(2, CLUSTERING, 2), (2, SCORING, 1), (4, SCORING, 3), (16, SCORING, 4)],
)
def test_the_steps_keep_a_core_while_scikit_learn_loads_elsewhere(
    new_pool, cores, steps, processes
):
    painter.start(cores, steps)
    new_pool.assert_called_once_with(processes)


def test_runs_on_many_cores_share_their_processes(new_pool):
    painter.start(8, SCORING)
    painter.start(16, SCORING)
    new_pool.assert_called_once_with(4)


def test_a_later_run_starts_no_more_processes(new_pool):
    painter.start(2, CLUSTERING)
    painter.start(2, SCORING)
    new_pool.assert_called_once_with(2)
