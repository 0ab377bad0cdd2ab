"""The step of this package as code."""

from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from assay.course.sequences import hmm
from assay.course.sequences.plots import timeline
from assay.course.sequences.reading import Sequences, imputers_for, read
from assay.course.sequences.report import MOST_ROWS_DRAWN
from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.writers import reading
from assay.steps.categories import values_named

_RANDOM_STARTS = """
    seeds = np.random.RandomState($seed).randint(2**31, size=$tries)
    starts = [$random(observations, len(states), $n_symbols, seed)$given for seed in seeds]
"""
_LEARN = """
    # Baum-Welch finds a local maximum of the likelihood, so the best of the tries is kept.
    learned = $learned
    fits = [$baum_welch(observations, lengths, learned, $iterations, start) for start in starts]
    best = max(fits, key=lambda fit: fit.log_likelihood)
    parameters = $parameters
    for fit in fits:
        plt.plot(fit.history, color="C0" if fit is best else "lightgrey", zorder=2 + (fit is best))
    plt.gca().set(title="Log-likelihood of each try", xlabel="iteration", ylabel="log-likelihood")
    plt.show()
"""
_DECODE = """
    markov = $build(parameters)
    print("start:", markov.startprob_)
    print("transitions:", pd.DataFrame(markov.transmat_, states, states), sep="\\n")
    for name in $emitted:
        print(f"{name}:", pd.DataFrame(parameters[name], states, $emitting).to_string(), sep="\\n")
    print("log-likelihood:", markov.score(observations, lengths))
    log_probability, path = markov.decode(observations, lengths, algorithm="viterbi")
    print("log-probability of the Viterbi path:", log_probability)
    probabilities = pd.DataFrame(markov.predict_proba(observations, lengths), columns=states)
    print(probabilities.assign(path=np.take(states, path)))
"""
_AGAINST_TARGET = """
    is_known = ordered[$target].notna()
    print("adjusted Rand index:", adjusted_rand_score(ordered[$target][is_known], path[is_known]))
"""
_TIMELINE = """
    shown = slice(min(lengths[0], $most))  # of the first sequence
    moments = $moments.iloc[shown]
    values = observed.iloc[shown, 0]
"""


def hidden_markov(script: Script, *, tries: int, iterations: int, **options: Any) -> None:
    data = read(script.state, **options)
    _order(script, data)
    _observations(script, data)
    if isinstance(options["states"], int):
        script.code('states = [f"state {number}" for number in range($states)]')
    else:
        script.code("states = $names", names=data.states)
    if data.given:
        name = Code("given" if data.learned else "parameters")
        script.code("$name = $given", name=name, given=data.given)
    if data.learned:
        script.code(
            "starts = [given]" if set(data.learned) <= set(data.given) else _RANDOM_STARTS,
            random=hmm.random_parameters,
            n_symbols=Code("len(symbols)" if data.symbols else "0"),
            given=Code(" | given" * bool(data.given)),
        )
        kept = "best.parameters" if data.given else "$order(best.parameters, observations, lengths)"
        parameters = script.fill(kept, order=hmm.largest_state_first)
        script.code(_LEARN, learned=data.learned, baum_welch=hmm.baum_welch, parameters=parameters)
    script.code(
        _DECODE,
        build=hmm.build_hmm,
        emitted=["emissions"] if data.symbols else ["means", "deviations"],
        emitting=Code("symbols" if data.symbols else "observed.columns"),
    )
    if "adjusted_rand" in script.metrics:
        script.code(_AGAINST_TARGET)
    moments = Code('pd.Series(range(1, len(path) + 1), name="position")')
    if data.times is not None and data.times.dtype == script.state.table[data.times.name].dtype:
        moments = script.fill("ordered[$time]", time=data.times.name)
    script.code(_TIMELINE, most=MOST_ROWS_DRAWN, moments=moments)
    title = "The most probable path, and each state's probability"
    script.draw(timeline, title, Code("moments, values, path[shown], probabilities[shown]"))


def _order(script: Script, data: Sequences) -> None:
    """Set `ordered` to the sequences end to end, and their `lengths`."""
    time = None if data.times is None else data.times.name
    sort = script.fill(".sort_values($time)" * bool(time), time=time)
    names = {"sequence": data.sequence, "sort": sort}
    template = "ordered = $rows$sort"
    lengths = "lengths = [len(ordered)]"
    if data.sequence:
        each = "rows$sort for _, rows in $rows.groupby($sequence, sort=False)"
        template = f"ordered = pd.concat({each})"
        lengths = "lengths = ordered.groupby($sequence, sort=False).size().to_numpy()"
    code = script.fill(template, **names)
    ordered = script.result_of(code, "ordered", **{script.rows: script.state.train})
    if ordered is None or not ordered.index.equals(data.keys.index):
        script.say("The times do not sort as they are written, so this file has the rows' order.")
        reading.saved(script, "order", pd.DataFrame({"row": data.keys.index}), "order")
        template = 'ordered = $rows.loc[order["row"]]'
    script.code(f"{template}\n{lengths}", **names)


def _observations(script: Script, data: Sequences) -> None:
    """Set the table `observed`, and `observations` to its numbers or its symbols' codes."""
    script.code("observed = ordered[$names]", names=data.columns)
    if imputers := imputers_for(script.state, data.columns):
        template = "observed = clone($imputers).fit_transform(observed)[observed.columns]"
        script.code(template, imputers=Pipeline(imputers))
    if not data.symbols:
        script.code("observations = observed.to_numpy(float)")
        return
    column = script.state.train[data.columns[0]]
    symbols: Any = values_named(column, data.symbols)
    if "emissions" not in data.given and symbols == sorted(column.dropna().unique()):
        symbols = Code("np.unique(observed)")
    template = """
        symbols = $symbols
        observations = pd.Index(symbols).get_indexer(observed.iloc[:, 0]).reshape(-1, 1)
    """
    script.code(template, symbols=symbols)
