"""A run needs nothing of the system's temporary folder that others could take or remove."""

import shutil
import tempfile

from assay.runs import pages


def test_a_report_is_written_after_the_temporary_folder_was_cleaned(run, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    pages._environment.cache_clear()
    pages._environment()  # as in a notebook that has been open for days
    shutil.rmtree(temporary)
    temporary.mkdir()
    done = run({"data": "iris", "steps": ["profile"]})
    assert "150 rows" in done.file("report.html").read_text("utf-8")
