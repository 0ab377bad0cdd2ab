"""What `hidden_markov` reports."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from assay.arrays import Array
from assay.course.sequences import plots as draw
from assay.course.sequences.hmm import TOLERANCE, Parameters, build_hmm
from assay.course.sequences.reading import Sequences
from assay.data.labels import as_labels
from assay.data.ordering import in_reading_order
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.stats import criteria
from assay.stats.sampling import of_all
from assay.text import listing, number

MOST_ROWS_DRAWN = 1500
MOST_CLASSES = 100


def report(
    state: State,
    data: Sequences,
    names: list[str],
    parameters: Parameters,
    histories: list[list[float]],
) -> Result:
    """`names` are those of the states. The first history is of the try that was kept."""
    model = build_hmm(parameters)
    path_log_probability, codes = model.decode(data.X, data.lengths)
    scores = [model.score(one) for one in np.split(data.X, data.lengths.cumsum()[:-1])]
    log_likelihood = sum(scores)
    probabilities = pd.DataFrame(model.predict_proba(data.X, data.lengths), columns=names)
    path = pd.Series(np.take(names, codes), data.keys.index, name="state")
    observed = pd.DataFrame(np.take(data.symbols, data.X) if data.symbols else data.X)
    observed.columns = data.columns
    metrics = {
        "log_likelihood": log_likelihood,
        "path_log_probability": path_log_probability,
        "sequences": len(scores),
        "sizes": dict(zip(data.states, np.bincount(codes, minlength=len(names)), strict=True)),
    }
    # The parameters take the form of the options, to be given to another experiment.
    for name, values in parameters.items():
        metrics[name] = values if name in ("means", "deviations") else values.round(12)
        if name not in ("start", "transitions"):
            metrics[name] = dict(zip(data.symbols or data.columns, metrics[name].T, strict=True))

    by_row = pd.concat(
        [
            data.keys.reset_index(drop=True),
            observed.iloc[:, :3],
            pd.Series(path.array, name="likeliest path"),
            probabilities.round(6).add_prefix("chance of "),
        ],
        axis=1,
    ).set_axis(pd.Index(path.index + 1, name="row"))
    tables = [
        *_parameter_tables(state, data, names, parameters),
        Table("path", "Each row's state on the Viterbi path, and its probabilities", by_row, 12),
    ]
    if data.sequence:
        each = pd.DataFrame(
            {"rows": data.lengths, "log-likelihood": scores, "per row": scores / data.lengths},
            pd.Index(data.keys[data.sequence].unique(), name="sequence"),
        )
        tables.append(Table("sequences", "The log-likelihood of each sequence", each, 12))

    rows = "rows" if state.test is None else "training rows"
    answer = f"The log-likelihood of all {len(path):,} {rows} is {number(log_likelihood, 6)}."
    if len(path) <= 12:
        answer += f" The most probable path (Viterbi) is {', '.join(path)}."
    shown = min(data.lengths[0], MOST_ROWS_DRAWN)
    times = pd.Series(range(1, shown + 1), name="position") if data.times is None else data.times
    drawn = observed.iloc[:shown, 0].rename(state.label(data.columns[0]))
    title = "The most probable path, and each state's probability" + of_all(path[:shown], path)
    timeline = times.iloc[:shown], drawn, codes[:shown], probabilities[:shown]
    decoded = Result(
        state,
        metrics=metrics,
        answer=answer,
        notes=[
            "`assay predict` takes no hidden Markov model. To decode other sequences by this one, "
            "copy its parameters from metrics.json into an experiment on them."
        ],
        tables=tables,
        plots=[plot("path", title, draw.timeline, *timeline)],
    )
    learning = _learning(state, data, codes, log_likelihood, histories) if histories else None
    return decoded.merge(learning, _against_target(state, path))


def _parameter_tables(
    state: State, data: Sequences, names: list[str], parameters: Parameters
) -> list[Table]:
    states = pd.Index(names, name="state")
    transitions = pd.DataFrame(parameters["transitions"], states, names).add_prefix("to ")
    transitions.insert(0, "start", parameters["start"])
    if data.symbols:
        emissions = pd.DataFrame(parameters["emissions"], states, data.symbols).round(10)
    else:
        columns = pd.Index(map(state.label, data.columns), name="column")
        means = pd.DataFrame(parameters["means"].T, columns, "mean in " + states)
        deviations = pd.DataFrame(parameters["deviations"].T, columns, "deviation in " + states)
        emissions = means.join(deviations)
    return [
        Table("transitions", "Start and transition probabilities", transitions.round(10)),
        Table("emissions", "What each state emits", emissions),
    ]


def _learning(
    state: State, data: Sequences, path: Array, log_likelihood: float, histories: list[list[float]]
) -> Result:
    """The information criteria and the cautions of a model that was learned."""
    n_states = len(data.states)
    free_per_state = {
        "start": 1 - 1 / n_states,
        "transitions": n_states - 1,
        "emissions": len(data.symbols) - 1,
    }
    free = round(n_states * sum(free_per_state.get(one, len(data.columns)) for one in data.learned))
    cautions = []
    if np.diff(histories[0], prepend=-np.inf)[-1] >= TOLERANCE * len(path):
        cautions.append(
            "The likelihood was still rising at the last iteration. Raise `iterations`."
        )
    if data.X.size < 5 * free:
        cautions.append(
            f"{data.X.size:,} observed values cannot pin down {free:,} parameters, so the model "
            "overfits this sequence. Give some, or use fewer states."
        )
    is_stuck = (pd.DataFrame(data.X, columns=data.columns).groupby(path).nunique() == 1).any()
    if "deviations" in data.learned and is_stuck.any():
        cautions.append(
            f"A state has settled on a single value of {listing(is_stuck.index[is_stuck])}, such "
            "as an outlier or an imputed value. That inflates the likelihood."
        )
    information = criteria.information(log_likelihood, free, len(path))
    return Result(
        state,
        metrics={"aic": information["aic"], "bic": information["bic"]},
        cautions=cautions,
        plots=[plot("learning", "Log-likelihood by iteration", draw.learning, histories)],
    )


def _against_target(state: State, path: pd.Series) -> Result | None:
    if not state.target or not 1 < state.train[state.target].nunique() <= MOST_CLASSES:
        return None
    target = state.labelled[state.target]
    labels = as_labels(target)
    agreement = adjusted_rand_score(labels, path[target.index])
    counts = pd.crosstab(path[target.index], labels)
    counts = counts.loc[in_reading_order(counts.index), in_reading_order(counts.columns)]
    return Result(
        state,
        metrics={"adjusted_rand": agreement},
        tables=[Table("against_target", f"States against {state.target}", counts)],
    )
