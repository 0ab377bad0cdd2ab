"""Finding a step by the field's term for it."""

import pytest

from assay.cli import reference
from assay.config import lookup
from assay.engine import registry


@pytest.mark.parametrize(
    ("words", "step"),
    [
        (["one-hot"], "encode"),
        (["One hot"], "encode"),
        (["missing", "values"], "impute"),
        (["cross-validation"], "cross_validate"),
        (["test set"], "split"),
        (["hyperparameters"], "tune"),
    ],
)
def test_a_term_leads_to_its_step(assay, words, step):
    found = assay("steps", *words)
    assert found.status == 0 and step in found.out.replace(",", " ").split()


def test_a_misspelled_step_still_gets_a_suggestion(assay):
    assert "Did you mean 'scale'?" in assay("steps", "scael").err


def test_the_terms_lead_to_steps_and_experiments_that_exist():
    for topic in reference.topics():
        assert set(topic.steps.split(", ")) <= set(registry.names())
        assert topic.experiment in lookup.named()
