"""A notebook may still hold a library that pip has since replaced."""

import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

import assay


@pytest.mark.parametrize(("library", "version"), [("pandas", "2.2.2"), ("sklearn", "1.6.1")])
def test_an_old_library_asks_for_a_restart(monkeypatch, library, version):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, library, SimpleNamespace(__version__=version))
        with pytest.raises(ImportError, match=f"{version} is already imported. Restart Python"):
            assay.run("kmeans_iris")


def test_the_lowest_versions_are_those_that_are_declared():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    for library, (major, minor) in assay._LOWEST_VERSIONS.items():
        bound = f"{library.replace('sklearn', 'scikit-learn')}>={major}.{minor}"
        assert any(one.startswith(bound) for one in project["project"]["dependencies"])
