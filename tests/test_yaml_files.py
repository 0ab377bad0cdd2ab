from pathlib import Path

import pytest

from assay import yaml_files
from assay.errors import Mistake

CLEAN = 'target: "José"\nsteps:\n  - map: {column: "a b", values: {"Yes": 1}}\n'


def read(content):
    file = Path("trial.yaml")
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return yaml_files.plain(yaml_files.read(file, []))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(": ", ":\xa0").replace("  - ", "\xa0\xa0-\xa0"),
        "target: “José”\nsteps:\n  - map: {column: ‘a b’, values: {“Yes”: 1}}\n",
    ],
)
def test_ways_of_saving(content):
    steps = [{"map": {"column": "a b", "values": {"Yes": 1}}}]
    assert read(content) == {"target": "José", "steps": steps}


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (CLEAN.replace("  -", "\t-"), "yaml:3: .*a tab"),
        ("description: “Iris: a test”\n", "curly quotes"),
        ("description: Iris: a test\n", "holds a colon"),
        ("where: `model year` > 70\n", "starts with a backtick"),
        (f"```yaml\n{CLEAN}```\n", "backticks around it"),
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        ("a: " + "[" * 100, "nested more than 40"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
        ("a: &a [*a]", "aliases"),
        ("- &0 x\n" + "".join(f"- &{i + 1} [{f'*{i}, ' * 9}]\n" for i in range(9)), "aliases"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_explained(content, told):
    with pytest.raises(Mistake, match=told):
        read(content)


def test_text_comes_back_as_it_was_written():
    values = {"curly": "“a”", "number": "1e-3", "word": "No", "nothing": "null"}
    assert read(yaml_files.dump(values)) == values
