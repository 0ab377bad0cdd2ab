"""What `hidden_markov` says and shows."""

from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.course.sequences import hmm
from assay.course.sequences import plots as draw
from assay.course.sequences.hmm import Decoded
from assay.course.sequences.problem import Sequences
from assay.data.labels import as_labels
from assay.data.ordering import in_reading_order
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.text import count, listing, number, percent

MOST_ROWS_DRAWN = 1500
MOST_CLASSES = 100


def describe(
    state: State,
    read: Sequences,
    names: list[str],
    decoded: Decoded,
    histories: list[Array],
    iterations: int,
) -> Result:
    problem, path, likelihood = read.problem, decoded.path, decoded.log_likelihoods.sum()
    rows, free, sizes = len(path), problem.free_parameters, np.bincount(path, minlength=len(names))
    metrics = {"log_likelihood": likelihood, "path_log_probability": decoded.path_log_probability}
    metrics |= {"sequences": len(problem.lengths), **_as_options(read, decoded)}
    metrics["sizes"] = dict(zip(read.states, sizes, strict=True))
    cautions, plots = [], [_timeline(state, read, names, decoded)]
    notes = [f"Given: {listing(problem.given)}."] if problem.given else []
    notes.append(
        "`predict` does not apply a hidden Markov model. To decode other sequences by this one, "
        "copy its parameters from metrics.json into an experiment on them."
    )
    if histories:
        metrics |= {"aic": 2 * free - 2 * likelihood, "bic": free * np.log(rows) - 2 * likelihood}
        tries = count(len(histories), "try", "tries")
        notes.append(f"Learned by Baum-Welch, as the best of {tries}: {listing(problem.learned)}.")
        plots.append(plot("learning", "Log-likelihood by iteration", draw.learning, histories))
        cautions = _doubts(read, decoded, histories[0], iterations)
    chance = (
        f", a probability of {number(np.exp(likelihood))}"
        if bool(read.symbols) and rows < 30
        else ""
    )
    answer = f"The log-likelihood of {count(rows, 'row')} is {number(likelihood, 6)}{chance}."
    findings = []
    if rows <= 12 and len(problem.lengths) == 1:
        findings.append(f"The likeliest path is {', '.join(names[one] for one in path)}.")
    else:
        findings += [_portrait(read, decoded, n, names[n]) for n in range(len(names))]
    tables = _tables(state, read, names, decoded)
    if state.target and 1 < read.rows[state.target].nunique() <= MOST_CLASSES:
        from sklearn.metrics import adjusted_rand_score

        known = read.rows[state.target].notna().to_numpy()
        labels = as_labels(read.rows[state.target][known])
        metrics["adjusted_rand"] = agreement = adjusted_rand_score(labels, path[known])
        findings.append(
            f"Against {state.target}, which the model never saw, the path has an adjusted Rand "
            f"index of {number(agreement, 3)}, where 1 is a perfect match and 0 is chance."
        )
        crossed = pd.crosstab(np.array(names)[path[known]], labels).rename_axis("state")
        crossed = crossed.loc[in_reading_order(crossed.index), in_reading_order(crossed.columns)]
        tables.insert(2, Table("against_target", f"States against {state.target}", crossed))
    return Result(
        state,
        metrics=metrics,
        answer=answer,
        findings=findings,
        cautions=cautions,
        notes=notes,
        tables=tables,
        plots=plots,
    )


def _portrait(read: Sequences, decoded: Decoded, which: int, name: str) -> str:
    here, found = decoded.path == which, decoded.parameters
    if not here.any():
        return f"The likeliest path never enters {name}."
    entered = here & ~np.roll(here, 1)
    firsts = read.problem.lengths.cumsum() - read.problem.lengths
    entered[firsts] = here[firsts]
    if read.symbols:
        chances = found["emissions"][which]
        emits = (
            f"Its likeliest symbol is {read.symbols[chances.argmax()]}, at {percent(chances.max())}"
        )
    else:
        telling = np.argsort(-found["means"].std(axis=0) / found["deviations"].mean(axis=0))[:3]
        means = [f"{read.observed.columns[n]} {number(found['means'][which, n])}" for n in telling]
        emits = f"That state averages {listing(means)}"
    share = f"{percent(here.mean())} of its rows in {name}, in {count(entered.sum(), 'spell')}"
    return f"The likeliest path has {share}. {emits}."


def _as_options(read: Sequences, decoded: Decoded) -> dict[str, Any]:
    """The parameters in the form that the options take, to be given to another experiment."""
    keys, found = read.symbols or list(read.observed), dict(decoded.parameters)
    found |= {name: found[name].round(12) for name in found.keys() - {"means", "deviations"}}
    return {
        name: values if name in ("start", "transitions") else dict(zip(keys, values.T, strict=True))
        for name, values in found.items()
    }


def _doubts(read: Sequences, decoded: Decoded, history: Array, iterations: int) -> list[str]:
    rows, free, doubts = len(decoded.path), read.problem.free_parameters, []
    settled = len(history) > 1 and history[-1] - history[-2] < hmm.TOLERANCE * rows
    if not settled:
        after = count(iterations, "iteration")
        doubts.append(f"The likelihood was still rising after {after}. Raise `iterations`.")
    if read.observed.size < 5 * free:
        doubts.append(
            f"{count(read.observed.size, 'observed value')} cannot pin down {free:,} parameters, "
            "so the model describes little but this sequence. Give some, or use fewer states."
        )
    if "deviations" in read.problem.learned:
        by_state = read.observed.groupby(decoded.path).nunique()
        if stuck := list(by_state.columns[(by_state == 1).any()]):
            doubts.append(
                f"A state has settled on a single value of {listing(stuck)}, such as an outlier or "
                "a filled gap. That raises the likelihood without explaining the sequence."
            )
    return doubts


def _tables(state: State, read: Sequences, names: list[str], decoded: Decoded) -> list[Table]:
    index, found = pd.Index(names, name="state"), decoded.parameters
    chain = pd.DataFrame(found["transitions"], index, [f"to {name}" for name in names])
    chain.insert(0, "start", found["start"])
    if read.symbols:
        emitted = pd.DataFrame(found["emissions"], index, read.symbols).round(10)
        title = "The chance of each symbol in each state"
    else:
        units = pd.Index(map(state.label, read.observed), name="column")
        kinds = {"mean": found["means"], "deviation": found["deviations"]}
        by_state = {f"{kind} in {n}": kinds[kind][i] for kind in kinds for i, n in enumerate(names)}
        emitted, title = pd.DataFrame(by_state, units), "What each state emits"
    keys = [name for name in (state.id, read.sequence, getattr(read.time, "name", None)) if name]
    chances = pd.DataFrame(decoded.posteriors.round(6), read.rows.index, names)
    chances = chances.add_prefix("chance of ")
    chances.insert(0, "likeliest path", np.array(names)[decoded.path])
    shown = read.observed.iloc[:, :3]
    path = pd.concat([read.rows[list(dict.fromkeys(keys))], shown, chances], axis=1)
    tables = [
        Table(
            "transitions", "The chance of starting in a state, and of each move", chain.round(10)
        ),
        Table("emissions", title, emitted),
        Table("path", "Each row's state", path.set_axis((path.index + 1).rename("row")), 12),
    ]
    if read.sequence:
        lengths, scores = read.problem.lengths, decoded.log_likelihoods
        each = pd.DataFrame(
            {"rows": lengths, "log-likelihood": scores, "per row": scores / lengths}
        )
        each.insert(0, "sequence", read.rows[read.sequence].unique())
        tables.append(Table("sequences", "How likely each sequence is", each, 12))
    return tables


def _timeline(state: State, read: Sequences, names: list[str], decoded: Decoded) -> Plot:
    rows, first = min(read.problem.lengths[0], MOST_ROWS_DRAWN), read.observed.columns[0]
    if read.time is None:
        times, axis = np.arange(rows) + 1, "position in the sequence"
    else:
        times, axis = read.time.to_numpy()[:rows], state.label(read.time.name)
    title = "The likeliest path, and the chance of each state"
    if rows < len(decoded.path):
        whose = f" of {read.rows[read.sequence].iloc[0]}" if read.sequence else ""
        title += f" (the first {rows:,} rows{whose})"
    values, axes = read.problem.observed[:rows, 0], (axis, state.label(first))
    states = (decoded.path[:rows], decoded.posteriors[:rows], names)
    return plot("path", title, draw.timeline, times, values, read.symbols, *states, axes)
