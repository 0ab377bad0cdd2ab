"""A weighted average of a few unlike models, which takes a table as it is.

`assay export` prints this file into scripts, so it imports nothing from assay.
"""

import threading
import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy import optimize, sparse, special
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.preprocessing import TargetEncoder, normalize
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

BOOSTERS: dict[str, dict[str, Any]] = {
    "boosting": {"learning_rate": 0.06, "num_leaves": 24, "feature_fraction": 0.5},
    "shallow_boosting": {"learning_rate": 0.1, "num_leaves": 6, "feature_fraction": 0.8}
    | {"bagging_fraction": 0.6, "bagging_freq": 1},
    # It corrects a linear model, and so can follow a trend and cut across the columns.
    "guided_boosting": {"learning_rate": 0.1, "num_leaves": 12, "feature_fraction": 0.6}
    | {"extra_trees": True, "lambda_l2": 2},
}
PENALTIES = {"splines": (4.0, 0.7), "linear": (100.0, 10.0, 1.0, 0.1)}
MEMBERS = (*BOOSTERS, "extra_trees", *PENALTIES)
ENOUGH_VALIDATED = 1500  # rows; no further fold is fitted after so many
MOST_ROWS = 50_000  # for a member that is not boosted, and predicted at a time
FEW_CATEGORIES = 10  # trees also get the target's mean in each category, where there are more


class BlendColumns(BaseEstimator):
    """Makes arrays of a table's numbers, categories and text, without looking at the target."""

    def fit(self, X: pd.DataFrame) -> Self:
        self.numeric_ = [at for at, dtype in enumerate(X.dtypes) if dtype.kind in "iufb"]
        self.known_, self.words_ = {}, {}
        for at in sorted(set(range(X.shape[1])) - set(self.numeric_)):
            sizes = _as_text(X.iloc[:, at]).value_counts().sort_index()
            self.known_[str(at)] = sizes.index[sizes > 1].str[:100].unique().to_numpy(str)
            if len(sizes) > 20 and sizes.index[:1000].str.contains(" ").mean() > 0.5:
                texts_with = _word_counts(X.iloc[:, at]).getnnz(axis=0)
                kept = np.flatnonzero(texts_with > 1)
                kept = kept[np.argsort(-texts_with[kept], kind="stable")[:100_000]]
                if len(kept):
                    self.words_[str(at)] = kept, 1 + np.log(len(X) / texts_with[kept])
        numbers = pd.DataFrame(self._numbers(X))
        knots = np.clip(min(800, len(X)) // max(numbers.shape[1], 1), 1, 10)
        self.knots_ = numbers.quantile(np.linspace(0, 1, knots + 1)).fillna(0).to_numpy()
        self.median_ = numbers.median().fillna(0).to_numpy()
        self.gappy_ = numbers.isna().any().to_numpy()
        self.scale_ = numbers.std().where(lambda spread: spread > 0, np.inf).to_numpy()
        self.large_ = [n for n, one in enumerate(self.known_.values()) if len(one) > FEW_CATEGORIES]
        return self

    def _numbers(self, X: pd.DataFrame) -> Any:
        numbers = X.iloc[:, self.numeric_].to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def transform(self, X: pd.DataFrame) -> dict[str, Any]:
        """The numbers, the categories' codes (0 for a rare one), and the TF-IDF of the words."""
        codes = np.zeros((len(X), len(self.known_)), int)
        for column, (at, known) in enumerate(self.known_.items()):
            found, values = pd.factorize(X.iloc[:, int(at)], use_na_sentinel=False)
            codes[:, column] = pd.Index(known).get_indexer(_as_text(values).str[:100])[found] + 1
        words, commonest = [sparse.csr_matrix((len(X), 0))], [np.empty((len(X), 0))]
        for at, (kept, idf) in self.words_.items():
            counts = _word_counts(X.iloc[:, int(at)])
            words.append(normalize(counts[:, kept].log1p().multiply(idf).tocsr()))
            commonest += [counts[:, kept[:30]].toarray(), counts.getnnz(axis=1)[:, None]]
        return {
            "numbers": self._numbers(X),
            "codes": codes,
            "words": sparse.hstack(words, format="csr"),
            "commonest": np.hstack(commonest),
        }

    def for_linear(self, rows: dict[str, Any], *, splines: bool) -> Any:
        gaps = np.isnan(rows["numbers"])
        filled = np.where(gaps, self.median_, rows["numbers"])
        if splines:  # a ramp between each two knots, so that a penalty makes the curve smooth
            low, span = self.knots_[:-1], np.diff(self.knots_, axis=0)
            used, span = span > 0, np.where(span > 0, span, 1)
            ramps = ((filled[:, None] - low) / span).clip(0, 1)
            numbers = (ramps - ((self.median_ - low) / span).clip(0, 1))[:, used]
        else:
            numbers = (filled - self.median_) / self.scale_
        starts = np.cumsum([0, *(len(known) + 1 for known in self.known_.values())])
        at = (rows["codes"] + starts[:-1]).ravel()
        ones = np.ones(len(at)), at, np.arange(len(gaps) + 1) * len(self.known_)
        onehot = sparse.csr_matrix(ones, (len(gaps), starts[-1]))
        dense = np.hstack([np.zeros((len(gaps), 1)), numbers, gaps[:, self.gappy_]])
        if starts[-1] + rows["words"].shape[1] <= 400:
            return np.hstack([dense, onehot.toarray(), rows["words"].toarray()])
        return sparse.hstack([sparse.csr_matrix(dense), onehot, rows["words"]], format="csr")


def _as_text(values: Any) -> Any:
    return values.astype("str").fillna("")


def _word_counts(texts: pd.Series) -> Any:
    counter = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
    found, values = pd.factorize(_as_text(texts))
    return counter.transform(values)[found]


def _take(rows: dict[str, Any], positions: Any) -> dict[str, Any]:
    return {name: values[positions] for name, values in rows.items()}


class BlendMember(BaseEstimator):
    """One of MEMBERS. Its `setting` is a booster's rounds, or a linear model's penalty."""

    def __init__(self, name: str, n_classes: int, setting: Any, random_state: Any) -> None:
        self.name = name
        self.n_classes = n_classes
        self.setting = setting
        self.random_state = random_state

    def fit(
        self, columns: BlendColumns, rows: Any, y: Any, stop_on: Any = None, threads: int = 1
    ) -> Self:
        """With `stop_on`, some rows and their target, a booster stops when it gains no more."""
        self.kind_ = self.name.removeprefix("log_")
        if self.kind_ not in BOOSTERS and len(y) > MOST_ROWS:
            some = np.random.default_rng(self.random_state).permutation(len(y))[:MOST_ROWS]
            rows, y = _take(rows, some), y[some]
        self.seen_ = np.unique(y) if self.n_classes else np.array([y.min(), y.max()])
        self.shift_ = 0.0 if y.min() > 0 else float(y[y > 0].min(initial=1))
        self.centre_, self.spread_, self.setting_ = 0.0, 1.0, self.setting
        self.model_: Any = None
        self.guide_: Any = None
        self.encoder_: Any = None
        if y.min() == y.max():
            return self
        if not self.n_classes:  # LightGBM holds the target in 32 bits
            self.centre_, self.spread_ = self._target(y).mean(), self._target(y).std()
        y = self._target(y)
        if self.kind_ in PENALTIES:
            logistic = LogisticRegression(C=1 / self.setting, tol=3e-4, max_iter=1000)
            self.model_ = logistic if self.n_classes else Ridge(self.setting)
            self.model_.fit(self._inputs(columns, rows), y)
            return self
        if self.kind_ == "guided_boosting":
            n_seen = len(self.seen_) if self.n_classes else 0
            guide = BlendMember("linear", n_seen, 3.0, self.random_state)
            self.guide_ = guide.fit(columns, _plainest(columns, rows), y)
        means = []
        if columns.large_ and len(y) >= 5 and self.n_classes <= 10:
            folds = KFold(5, shuffle=True, random_state=self.random_state)
            task = "auto" if self.n_classes else "continuous"
            self.encoder_ = TargetEncoder(target_type=task, cv=folds)
            means = [self.encoder_.fit_transform(rows["codes"][:, columns.large_], y)]
        inputs = self._inputs(columns, rows, means)
        if self.kind_ == "extra_trees":
            self.model_ = self._forest(len(y)).fit(inputs, y)
            return self
        if stop_on:
            known = np.isin(stop_on[1], self.seen_) if self.n_classes else slice(None)
            watched = self._inputs(columns, stop_on[0])[known], self._target(stop_on[1][known])
            stop_on = watched if len(watched[1]) else None
        few = sorted(set(range(len(columns.known_))) - {*columns.large_})
        self._boost(inputs, y, stop_on, few, threads)
        return self

    def _target(self, y: Any) -> Any:
        if self.n_classes:
            return np.searchsorted(self.seen_, y)
        if self.name != self.kind_:
            y = np.log(y.clip(self.seen_[0]) + self.shift_)
        return (y - self.centre_) / self.spread_

    def _inputs(self, columns: BlendColumns, rows: Any, means: Any = None) -> Any:
        if self.kind_ in PENALTIES:
            return columns.for_linear(rows, splines=self.kind_ == "splines")
        if means is None and self.encoder_:
            means = [self.encoder_.transform(rows["codes"][:, columns.large_])]
        numbers = ((rows["numbers"] - columns.median_) / columns.scale_).clip(-1e30, 1e30)
        if self.kind_ == "extra_trees":
            numbers = np.nan_to_num(numbers)
        blocks = [rows["codes"], numbers, rows["commonest"], *(means or [])]
        if self.guide_:
            guess = self.guide_.predict(columns, _plainest(columns, rows))
            if self.n_classes:  # short of its odds, which are those of rows that it has seen
                blocks.append(0.8 * (np.diff(guess) if len(self.seen_) == 2 else guess))
            else:
                low, high = self.guide_.seen_
                blocks.append(guess.clip(2 * low - high, 2 * high - low))
        return np.column_stack(blocks).astype(float, copy=False)

    def _start(self, inputs: Any) -> Any:
        """The scores that LightGBM adds its trees to: the guide's, which are the last inputs."""
        if not self.guide_:
            return None
        return inputs[:, -len(self.seen_) :] if len(self.seen_) > 2 else inputs[:, -1].copy()

    def _forest(self, n_rows: int) -> Any:
        kind = ensemble.ExtraTreesClassifier if self.n_classes else ensemble.ExtraTreesRegressor
        return kind(
            int(np.clip(100_000 // n_rows, 25, 40)),
            criterion="entropy" if self.n_classes else "squared_error",
            max_features=0.5,
            min_samples_leaf=max(2 if self.n_classes else 1, n_rows // 2500),
            random_state=self.random_state,
        )

    def _boost(
        self, inputs: Any, y: Any, stop_on: Any, categorical: list[int], threads: int
    ) -> None:
        options = BOOSTERS[self.kind_] | {"min_data_in_leaf": int(np.clip(len(y) // 100, 2, 10))}
        if len(y) > 20_000:
            options["num_leaves"] *= 2
        try:
            import lightgbm
        except (ImportError, OSError):  # such as on a Mac without libomp
            self._boost_without_lightgbm(inputs, y, stop_on, options)
            return
        if self.n_classes and len(self.seen_) == 2:
            options.update(objective="binary")
        elif self.n_classes:
            options.update(objective="multiclass", num_class=len(self.seen_), max_delta_step=5)
        options.update(seed=self.random_state or 0, num_threads=threads, verbose=-1)
        options.update(deterministic=True, force_col_wise=True)  # the same on any threads
        options.update(early_stopping_round=20 if stop_on else 0)
        train = lightgbm.Dataset(inputs, y, categorical_feature=categorical)
        train.set_init_score(self._start(inputs))
        watched = stop_on and [train.create_valid(*stop_on).set_init_score(self._start(stop_on[0]))]
        self.model_ = lightgbm.train(options, train, self.setting, watched)
        self.setting_ = self.model_.best_iteration or self.setting

    def _boost_without_lightgbm(self, inputs: Any, y: Any, stop_on: Any, options: Any) -> None:
        warnings.warn("LightGBM cannot be loaded, so scikit-learn stands in.", stacklevel=1)
        task = "Classifier" if self.n_classes else "Regressor"
        self.model_ = getattr(ensemble, f"HistGradientBoosting{task}")(
            learning_rate=options["learning_rate"],
            max_iter=self.setting,
            max_leaf_nodes=options["num_leaves"],
            min_samples_leaf=options["min_data_in_leaf"],
            max_features=options["feature_fraction"],
            l2_regularization=1.0,
            early_stopping=bool(stop_on),
            random_state=self.random_state,
        )
        inputs[0, np.isnan(inputs).all(axis=0)] = 0  # it cannot bin a column of only gaps
        self.model_.fit(inputs, y, **{"X_val": stop_on[0], "y_val": stop_on[1]} if stop_on else {})
        self.setting_ = int(np.argmax(self.model_.validation_score_)) if stop_on else self.setting

    def predict(self, columns: BlendColumns, rows: Any) -> Any:
        """Numbers, or the logarithm of each class's probability."""
        inputs = self._inputs(columns, rows)
        if self.model_ is None:
            said = np.zeros(inputs.shape[0])
        elif isinstance(self.model_, BaseEstimator):
            said = (self.model_.predict_proba if self.n_classes else self.model_.predict)(inputs)
        else:
            said = self.model_.predict(inputs, raw_score=True, num_threads=1)
            said += self._start(inputs) if self.guide_ else 0
            if self.n_classes:
                said = special.softmax(said, axis=1) if said.ndim == 2 else special.expit(said)
        if self.n_classes:
            chances = np.zeros((len(said), self.n_classes))
            both = said if said.ndim == 2 else np.column_stack([1 - said, said])
            chances[:, self.seen_] = both[:, : len(self.seen_)]
            return np.log(chances + (0.01 if self.kind_ == "extra_trees" else 1e-5))
        if self.model_ is None:
            return said + self.seen_[0]
        said = said * self.spread_ + self.centre_
        if self.name == self.kind_:
            return said
        # One wild input must not become an astronomical prediction.
        return np.exp(said.clip(max=np.log(2 * self.seen_[1] + self.shift_))) - self.shift_


def _plainest(columns: BlendColumns, rows: dict[str, Any]) -> dict[str, Any]:
    """Without the words and large categories, which a linear model would learn by heart."""
    codes = rows["codes"].copy()
    codes[:, columns.large_] = 0
    return rows | {"codes": codes, "words": rows["words"][:, :0]}


class _Blend(BaseEstimator):
    def __init__(
        self, members: Any = None, cv: Any = 5, chosen: Any = None, random_state: Any = None
    ) -> None:
        self.members = members
        self.cv = cv
        self.chosen = chosen
        self.random_state = random_state

    def problems(self, shape: Any = None) -> list[tuple[tuple[str, ...], str]]:
        """What is wrong with the options, each with the option's name."""
        known = [*MEMBERS, *([] if is_classifier(self) else [f"log_{name}" for name in MEMBERS])]
        return [
            ((option,), f"{option} should name some of {', '.join(known)}.")
            for option, kind in (("members", list), ("chosen", dict))
            if (given := getattr(self, option)) is not None
            if not (isinstance(given, kind) and given and all(name in known for name in given))
        ]

    def _fit(self, X: Any, y: Any, n_classes: int, names: list[str]) -> Self:
        for _, problem in self.problems():
            raise ValueError(problem)
        validate_data(self, X, skip_check_array=True)
        self.columns_ = columns = BlendColumns().fit(table := pd.DataFrame(X))
        rows = columns.transform(table)
        if not self.members and not self.columns_.numeric_:
            names = [name for name in names if not name.endswith("splines")]
        self.chosen_ = self.chosen or self._choose(rows, y, n_classes, names)
        # On many rows the members take turns with all cores. LightGBM keeps one count of threads
        # for the whole process, so that is only for a fit with no other beside it.
        in_turn = len(y) > MOST_ROWS and threading.current_thread() is threading.main_thread()
        threads = effective_n_jobs(None) if in_turn else 1
        members = (
            BlendMember(name, n_classes, one, self.random_state)
            for name, (_, one) in self.chosen_.items()
        )
        self.members_ = Parallel(1 if in_turn else None, prefer="threads")(
            delayed(member.fit)(columns, rows, y, threads=threads) for member in members
        )
        return self

    def _choose(self, rows: Any, y: Any, n_classes: int, names: list[str]) -> dict[str, Any]:
        """Each member's weight and setting, from its predictions for rows that it has not seen."""
        cv = self.cv
        if isinstance(cv, int):
            kind = StratifiedKFold if n_classes and np.bincount(y).min() >= cv else KFold
            cv = kind(cv, shuffle=True, random_state=self.random_state)
        folds = list(check_cv(cv).split(y, y))[::-1]  # in time, the latest rows matter most
        sizes = np.cumsum([len(test) for _, test in folds])
        folds = folds[: np.searchsorted(sizes, ENOUGH_VALIDATED) + 1]
        true = y[np.concatenate([test for _, test in folds])]

        def validate(name: str, setting: float, train: Any, test: Any) -> tuple[Any, float]:
            member = BlendMember(name, n_classes, setting, self.random_state)
            unseen = _take(rows, test)
            member.fit(self.columns_, _take(rows, train), y[train], (unseen, y[test]))
            return member.predict(self.columns_, unseen), member.setting_

        tries = [(n, one) for n in names for one in PENALTIES.get(n.removeprefix("log_"), [1000])]
        done = iter(
            Parallel(prefer="threads")(delayed(validate)(*a, *b) for a in tries for b in folds)
        )
        self.losses_: dict[str, float] = {}
        said, settings = {}, {}
        for name, setting in tries:
            predicted, rounds = zip(*(next(done) for _ in folds), strict=True)
            loss = _loss(np.concatenate(predicted), true)[0]
            if name not in said or loss < self.losses_[name]:
                self.losses_[name], said[name] = loss, np.concatenate(predicted)
                # More rows take more rounds.
                settings[name] = int(1.4 * np.mean(rounds)) + 1 if "boost" in name else setting
        weights = _weights(said, true)
        useful = {name: said[name] for name in said if weights[name] > 0.03}
        weights = _weights(useful or said, true)
        self.n_validated_ = len(true)
        kept = [name for name in names if name in weights or name == "linear"]
        return {name: [weights.get(name, 0.0), settings[name]] for name in kept}

    def settled(self) -> Self:
        """An unfitted copy that keeps the weights and settings, and so needs no folds."""
        return clone(self).set_params(chosen=self.chosen_)

    def _blended(self, X: Any) -> Any:
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        table, parts = pd.DataFrame(X), []
        for batch in gen_batches(len(table), MOST_ROWS):
            rows = self.columns_.transform(table.iloc[batch])
            weighted = ((self.chosen_[one.name][0], one) for one in self.members_)
            parts.append(sum(w * one.predict(self.columns_, rows) for w, one in weighted if w))
        return np.concatenate(parts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _loss(said: Any, true: Any) -> tuple[float, Any]:
    """The mean squared error or the log loss, and its slope in each prediction."""
    if said.ndim == 1:
        return float(np.mean((said - true) ** 2)), 2 * (said - true) / len(true)
    logs, right = special.log_softmax(said, axis=1), np.eye(said.shape[1], dtype=bool)[true]
    return float(-logs[right].mean()), (np.exp(logs) - right) / len(true)


def _weights(said: dict[str, Any], true: Any) -> dict[str, float]:
    """Those with the least loss, pulled towards equal ones where there are few rows.

    For numbers they add up to 1. For classes their sum is free, which calibrates the blend.
    """
    each, equal = np.array(list(said.values())), np.full(len(said), 1 / len(said))
    if each.ndim == 2:  # errors, so that a target far from zero does not drown the slopes
        each, true = each - true, np.zeros(len(true))
    pull = 50 / len(true)

    def objective(weights: Any) -> tuple[float, Any]:
        loss, slope = _loss(np.tensordot(weights, each, 1), true)
        loss, away = loss + 1e-100, weights - equal
        slopes = each.reshape(len(each), -1) @ slope.ravel()
        return np.log(loss) + pull * away @ away, slopes / loss + 2 * pull * away

    whole = [optimize.LinearConstraint(np.ones(len(each)), 1, 1)] if each.ndim == 2 else []
    found = optimize.minimize(
        objective, equal, jac=True, method="SLSQP", bounds=[(0, 2)] * len(each), constraints=whole
    ).x
    return dict(zip(said, found.tolist(), strict=True))


class BlendClassifier(ClassifierMixin, _Blend):
    """Boosted trees, extra trees and linear models, weighted by how they do on inner folds.

    Args:
        members: Some of MEMBERS; by default all.
        cv: The folds on which weights, rounds and penalties are chosen.
        chosen: `[weight, setting]` by member, to fit just those without any folds.
    """

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("It needs at least two classes, and the rows hold one class.")
        return self._fit(X, codes, len(self.classes_), self.members or list(MEMBERS))

    def predict_proba(self, X: Any) -> Any:
        return special.softmax(self._blended(X), axis=1)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class BlendRegressor(RegressorMixin, _Blend):
    """As BlendClassifier. With `try_log`, three more members learn the target's logarithm.

    Their predictions are turned back, and weighted by their errors in the target's own units.
    """

    def __init__(
        self,
        members: Any = None,
        cv: Any = 5,
        chosen: Any = None,
        random_state: Any = None,
        try_log: bool = False,
    ) -> None:
        super().__init__(members, cv, chosen, random_state)
        self.try_log = try_log

    def fit(self, X: Any, y: Any) -> Self:
        y, names = np.asarray(y, float), list(self.members or MEMBERS)
        if self.try_log:
            logged = [f"log_{name}" for name in ("guided_boosting", *PENALTIES) if name in names]
            names = list(dict.fromkeys([*names, *logged]))
        if y.min() < 0 and (self.try_log or any("log_" in one for one in self.chosen or names)):
            raise ValueError(f"The target goes down to {y.min():g}, which has no log.")
        return self._fit(X, y, 0, names)

    def predict(self, X: Any) -> Any:
        return self._blended(X).clip(0 if self.try_log else -np.inf)
