"""Each page's experiments, commands and Python, run in order as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import assay as api

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(yaml|sh|python)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.fixture
def readers_files():
    random = np.random.default_rng(0)
    months, plan = random.integers(1, 60, 300), random.choice(["basic", "plus"], 300)
    rows = pd.DataFrame({"months": months, "plan": plan, "paid": random.uniform(9, 90, 300)})
    rows.assign(revenue=months * rows["paid"]).to_csv("sales.csv", index=False)
    rows.insert(0, "customer", [f"C{number}" for number in rows.index])
    rows.head(20).to_csv("new_customers.csv", index=False)
    left = np.where(months + random.normal(0, 15, 300) < 20, "Yes", "No")
    rows.assign(Churn=left).to_csv("customers.csv", index=False)


# The step in architecture.md is run as a plugin, by its own test.
@pytest.mark.usefixtures("readers_files")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page) and page.stem != "architecture"],
    ids=lambda page: page.stem,
)
def test_a_page_works_as_written(page, assay, write):
    if page.stem == "patterns":
        pytest.importorskip("hmmlearn")
    for language, text in blocks(page):
        commands = [
            shlex.split(line, comments=True) for line in text.splitlines() if language == "sh"
        ]
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            named = re.match(r"# (experiments/\S+)", text)
            commands = [["assay", "run", write(named[1] if named else "a.yaml", text), "--jobs", 1]]
        for words in commands:
            if words[0] == "assay":
                finished = assay(*words[1:])
                assert finished.status == 0, f"{words}: {finished.err}"


def test_make_run_passes_its_settings_on():
    Path("bin").symlink_to(Path(sys.executable).parent)
    make = ["make", "-s", "-f", ROOT / "Makefile", "BIN=bin", "READY="]
    settings = "SET=choose_k.enabled=false seed=1 sweep.cluster.k=[2, 4]"
    folder = subprocess.check_output([*make, "run", "EXP=kmeans_iris", settings], text=True)
    variants = api.load(folder.strip()).runs
    assert [(one.metrics["cluster"]["k"], one.record["seed"]) for one in variants] == [
        (2, 1),
        (4, 1),
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), link
        if anchor:
            headings = re.findall(
                r"^#+ (.*)", re.sub(r"\]\(.*?\)", "", file.read_text("utf-8")), re.M
            )
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ], link
