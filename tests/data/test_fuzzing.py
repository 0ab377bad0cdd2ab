"""Whatever a file holds, reading it gives a result or a Mistake."""

import csv
import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pandas as pd
import yaml
from hypothesis import given
from hypothesis import strategies as st

from assay import yaml_files
from assay.data.dataset import fingerprint
from assay.data.readers.tables import read_table
from assay.errors import Mistake

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
CELLS = [
    *["", " ", "1", "-2.5", "1,5", "1.234", "1,234.5", "007", "1e999", "9" * 30, "²", "٣", "(3)"],
    *["NA", "?", "inf", "$5", "5 kg", "a", "word", "é", "TRUE", "Total", "Note: x", "2020", "0"],
    *["01/02/2020", "31/12/99", "0000-00-00", "2020-02-30", "9999-12-31 23:59+01", "1 May 2020"],
]
NOISE = [*",;\t|\"\n\r\0 .-:[]{}#&*!`'\\\ufeff\x85\x0c", '""', "\n\n"]
OPTIONS = [
    *[{}] * 12,
    *[{"header": one} for one in (False, 1, 2, 9)],
    *[{"separator": one} for one in ("whitespace", "tab", " ", "§", "\\", "-")],
    *[{"kinds": {"a": one}} for one in ("number", "category", "date", "text")],
    *[{"missing": one} for one in ([1, "a"], -2.5, {"a": ["?"]})],
    *[{"quotes": False}, {"footer": 2}, {"skip_lines": [1]}, {"names": ["p", "q"]}],
    *[{"decimal": ","}, {"dates": "year_first"}, {"encoding": "ascii"}, {"encoding": "rot13"}],
]


def damaged(text, chance):
    for _ in range(chance.choice([0, 0, 1, 3])):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(NOISE) + text[at + chance.randrange(2) :]
    return text


def test_tables():
    read = 0
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        pools = [chance.sample(CELLS, chance.randint(1, 3)) for _ in range(chance.randint(1, 4))]
        names = "abcd"[: len(pools)]
        cells = [list(map(chance.choice, pools)) for _ in range(chance.randint(0, 6))]
        file, text = Path("t.csv"), "\n".join(map(chance.choice(",;\t").join, [names, *cells]))
        if seed % 6 == 0:
            records = [dict(zip(names, row, strict=True)) for row in cells]
            file, text = Path("t.json"), json.dumps(records)
        file.write_bytes(damaged(text, chance).encode(chance.choice(["utf-8", "utf-16"])))
        with suppress(Mistake):
            data = read_table(file, **chance.choice(OPTIONS) | chance.choice(OPTIONS))
            assert fingerprint(data.table) and data.table.index.equals(
                pd.RangeIndex(len(data.table))
            )
            read += 1
            read_table(file, **json.loads(json.dumps(data.reading)))
    assert read > ROUNDS / 4


WORDS = st.text("ab ,;|\t\"\n'é", max_size=6).map(lambda inner: f"<{inner}>")


@given(
    st.lists(
        st.tuples(WORDS, st.floats(allow_nan=False), st.integers(-(10**15), 10**15)), min_size=1
    ),
    st.sampled_from(",\t|"),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, cells, separator):
    file = tmp_path_factory.getbasetemp() / "written.csv"
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows([("w", "f", "i"), *cells])
    assert list(read_table(file).table.itertuples(index=False, name=None)) == cells


EXPERIMENT = """
data:
  columns: {g: [a, a, b, b], t: [2020-01-01, 2020-01-02, 2020-01-01, 2020-01-02], y: [1, 2, 3, 5]}
  kinds: {g: category}
target: y
seed: 1
steps:
  - filter: {where: "y > 0 and g in ['a', 'b']"}
  - drop_repeats: {columns: [g, t]}
  - lag: {columns: [y], lags: [1], time: t, group: g}
  - date_parts: {column: t, parts: [day]}
  - derive: {columns: {z: y^2}}
  - map: {column: g, values: {a: 0, b: 1}}
  - join: {data: {columns: {g: [0, 1], w: [7, 8]}}, on: g, repeats: mean}
  - melt: {columns: [w, z], names: n, values: v}
  - aggregate: {by: [g], columns: {y: mean, v: [min]}}
  - sample: {rows: 2}
  - keep: {kind: number}
  - scale
  - fit: {model: {Ridge: {alpha: 1}}}
set: {fit.model.alpha: 2}
sweep: {seed: [0]}
"""
ODD_VALUES = [None, True, 0, -1, 1.5, 10**30, float("inf"), "", "g", "t", "y", "a.b", [], {}]
ODD_VALUES += [["g", "g"], ["y", "t"], [None], [[1]], {"g": "y"}, {1: 2}, {"path": 1}, "y > t"]


def slots(tree):
    if isinstance(tree, dict | list):
        for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from slots(tree[key])


def test_experiments(assay):
    file, statuses = Path("fuzzed.yaml"), set()
    for seed in range(ROUNDS // 3):
        chance = random.Random(seed)
        tree = yaml_files.plain(yaml_files.parse(EXPERIMENT, None, []))
        holder, key = chance.choice(list(slots(tree)))
        if isinstance(holder, dict) and seed % 5 == 1:
            holder[chance.choice(ODD_VALUES[:12])] = holder.pop(key)
        elif seed % 5:
            holder[key] = chance.choice(ODD_VALUES)
        text = yaml.safe_dump(tree, sort_keys=False)
        file.write_text(text if seed % 5 else damaged(EXPERIMENT, chance), encoding="utf-8")
        done = assay("check", file)
        assert done.status in (0, 2), (seed, done.err)
        statuses.add(done.status)
    assert statuses == {0, 2}
