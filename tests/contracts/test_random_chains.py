"""Any chain of steps on any small table gives a result or a mistake, never a traceback."""

import os
import random

import chains
import numpy as np

from assay.errors import Mistake

CHAINS = int(os.environ.get("FUZZ_CHAINS", "40"))
FIRST_SEED = int(os.environ.get("FUZZ_SEED", "0"))
ODDITIES = {
    "none": lambda rows: rows,
    "gaps": lambda rows: rows.mask(np.random.default_rng(0).random(rows.shape) < [0, *[0.1] * 8]),
    "a constant column": lambda rows: rows.assign(b=1.0, colour="red"),
    "an empty column": lambda rows: rows.assign(b=np.nan),
    "few rows": lambda rows: rows[:12],
    "repeats": lambda rows: rows.iloc[np.arange(len(rows)) % 20],
    "a copy of a column": lambda rows: rows.assign(b=rows["a"]),
    "vast numbers": lambda rows: rows.assign(a=rows["a"] * 1e12, price=rows["price"] * 1e15),
    "an infinity": lambda rows: rows.assign(b=rows["b"].mask(rows.index == 3, np.inf)),
    "a rare class": lambda rows: rows.assign(kind=rows["kind"].mask(rows.index < 5, "maybe")),
    "odd words": lambda rows: rows.assign(colour=rows["colour"].replace({"blue": "=$a_{[1]}$"})),
}


def test_a_chain_gives_a_result_or_a_mistake():
    refused, failed, crashed = 0, [], []
    for seed in range(FIRST_SEED, FIRST_SEED + CHAINS):
        draw = random.Random(seed)
        oddity = draw.choice(list(ODDITIES))
        top = chains.saved(ODDITIES[oddity](chains.table(seed)), draw.choice(["kind", "price"]))
        experiment = chains.chain(top, draw, length=4)
        told = f"seed {seed}, {oddity}, {experiment['steps']}"
        if chains.objection(experiment):
            refused += 1
            continue
        try:
            chains.run(experiment)
        except Mistake as mistake:
            failed.append(f"{told}: {mistake}")
        except RuntimeError as error:
            crashed.append(f"{told}: {error}")
    assert not crashed, "\n".join(crashed)
    # Some mistakes show only in a fit; but most chains must run, or this shows little.
    assert refused + len(failed) < 0.3 * CHAINS, "\n".join(failed)
