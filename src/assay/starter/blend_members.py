"""The models that the blend averages: boosted trees, extra trees and linear models."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from assay.containers import other_than
from assay.starter.blend_columns import BlendColumns, Features

BOOSTERS: dict[str, dict[str, Any]] = {
    "boosting": {"learning_rate": 0.06, "num_leaves": 24, "feature_fraction": 0.5},
    "shallow_boosting": {
        "learning_rate": 0.1,
        "num_leaves": 6,
        "feature_fraction": 0.8,
        "bagging_fraction": 0.6,
        "bagging_freq": 1,
    },
    # It corrects a linear model, its guide, and so can follow a trend and cut across the columns.
    "guided_boosting": {
        "learning_rate": 0.1,
        "num_leaves": 12,
        "feature_fraction": 0.6,
        "extra_trees": True,
        "lambda_l2": 2,
    },
}
PENALTIES = {"splines": (4.0, 0.7), "linear": (100.0, 10.0, 1.0, 0.1)}
MEMBERS = (*BOOSTERS, "extra_trees", *PENALTIES)
MOST_ROWS = 50_000  # for a member that is not boosted, and predicted at a time


@dataclass(repr=False, eq=False)
class BlendMember(BaseEstimator):
    """One model of a blend. Its target is class codes, or numbers if `n_classes` is 0.

    Args:
        name: One of MEMBERS. With `log_` before it, the member learns the target's logarithm.
        setting: A booster's rounds, or a linear model's penalty.

    Attributes:
        seen_: The classes in its training set, or the lowest and the highest target.
        setting_: As `setting`, or the rounds after which a booster stopped early.
        model_: The library's model, or None if the target was constant.
    """

    name: str
    n_classes: int
    setting: Any
    random_state: Any

    def fit(
        self,
        columns: BlendColumns,
        features: Features,
        y: Any,
        sample_weight: Any,
        validation: tuple[Features, Any, Any] | None = None,
        threads: int = 1,
    ) -> Self:
        """With a validation set, a booster stops early."""
        self.kind_ = self.name.removeprefix("log_")
        if self.kind_ not in BOOSTERS and len(y) > MOST_ROWS:
            sample = np.random.default_rng(self.random_state).permutation(len(y))[:MOST_ROWS]
            features = features.take(sample)
            y = y[sample]
            sample_weight = sample_weight[sample]
        self.seen_ = np.unique(y) if self.n_classes else np.array([y.min(), y.max()])
        self.shift_ = 0.0 if y.min() > 0 else float(y[y > 0].min(initial=1))  # for the logarithm
        self.centre_ = 0.0
        self.spread_ = 1.0
        self.setting_ = self.setting
        self.model_: Any = None
        self.guide_: Any = None
        self.encoder_: Any = None
        if y.min() == y.max():
            return self
        if not self.n_classes:  # LightGBM holds the target in 32 bits
            self.centre_, self.spread_ = self._target(y).mean(), self._target(y).std()
        y = self._target(y)
        weights = None if (sample_weight == 1).all() else sample_weight  # None is quicker
        if self.kind_ in PENALTIES:
            logistic = LogisticRegression(C=1 / self.setting, tol=3e-4, max_iter=1000)
            self.model_ = logistic if self.n_classes else Ridge(self.setting)
            self.model_.fit(self._inputs(columns, features), y, weights)
            return self
        if self.kind_ == "guided_boosting":
            guide = BlendMember(
                "linear", self.n_classes and len(self.seen_), 3.0, self.random_state
            )
            self.guide_ = guide.fit(columns, _for_guide(columns, features), y, sample_weight)
        target_means = None
        if columns.large_ and len(y) >= 5 and self.n_classes <= 10:
            folds = KFold(5, shuffle=True, random_state=self.random_state)
            target_type = "auto" if self.n_classes else "continuous"
            self.encoder_ = TargetEncoder(target_type=target_type, cv=folds)
            target_means = self.encoder_.fit_transform(features.codes[:, columns.large_], y)
        X = self._inputs(columns, features, target_means)
        if self.kind_ == "extra_trees":
            self.model_ = self._forest(len(y)).fit(X, y, weights)
        else:
            self._boost(columns, X, y, weights, validation, threads)
        return self

    def _target(self, y: Any) -> Any:
        """What the model learns: codes of the classes that it has seen, or standardised numbers."""
        if self.n_classes:
            return np.searchsorted(self.seen_, y)
        if self.name != self.kind_:
            y = np.log(y.clip(self.seen_[0]) + self.shift_)
        return (y - self.centre_) / self.spread_

    def _inputs(self, columns: BlendColumns, features: Features, target_means: Any = None) -> Any:
        """The model's matrix. The training set brings `target_means` that are cross-fitted."""
        if self.kind_ in PENALTIES:
            return columns.for_linear(features, splines=self.kind_ == "splines")
        numbers = ((features.numbers - columns.median_) / columns.scale_).clip(-1e30, 1e30)
        if self.kind_ == "extra_trees":
            numbers = np.nan_to_num(numbers)
        blocks = [features.codes, numbers, features.common_words]
        if target_means is not None:
            blocks.append(target_means)
        elif self.encoder_:
            blocks.append(self.encoder_.transform(features.codes[:, columns.large_]))
        if self.guide_:
            guess = self.guide_.predict(columns, _for_guide(columns, features))
            if self.n_classes:  # its log odds, shrunk since it has seen the training set
                blocks.append(0.8 * (np.diff(guess) if len(self.seen_) == 2 else guess))
            else:
                low, high = self.guide_.seen_
                blocks.append(guess.clip(2 * low - high, 2 * high - low))
        return np.column_stack(blocks)

    def _initial_scores(self, X: Any) -> Any:
        """What LightGBM adds its trees to: the guide's scores, which are the last columns."""
        if not self.guide_:
            return None
        return X[:, -len(self.seen_) :] if len(self.seen_) > 2 else X[:, -1].copy()

    def _forest(self, n_rows: int) -> Any:
        forest = ensemble.ExtraTreesClassifier if self.n_classes else ensemble.ExtraTreesRegressor
        return forest(
            int(np.clip(100_000 // n_rows, 25, 40)),
            criterion="entropy" if self.n_classes else "squared_error",
            max_features=0.5,
            min_samples_leaf=max(2 if self.n_classes else 1, n_rows // 2500),
            random_state=self.random_state,
        )

    def _boost(
        self, columns: BlendColumns, X: Any, y: Any, weights: Any, validation: Any, threads: int
    ) -> None:
        X_val = y_val = val_weights = None
        if validation:
            features, true, val_weights = validation
            is_known = np.isin(true, self.seen_) | (not self.n_classes)
            val_weights = None if weights is None else val_weights[is_known]
            if is_known.any():
                X_val = self._inputs(columns, features)[is_known]
                y_val = self._target(true[is_known])
        options = dict(
            BOOSTERS[self.kind_],
            min_data_in_leaf=int(np.clip(len(y) // 100, 2, 10)),
            seed=self.random_state or 0,
            num_threads=threads,
            deterministic=True,  # with force_col_wise, the same trees on any number of threads
            force_col_wise=True,
            verbose=-1,
        )
        if len(y) > 20_000:
            options["num_leaves"] *= 2
        try:
            import lightgbm
        except (ImportError, OSError):  # such as on a Mac without libomp
            self._boost_without_lightgbm(
                X, y, X_val, y_val, options, sample_weight=weights, sample_weight_val=val_weights
            )
            return
        if len(self.seen_) > 2:
            options.update(objective="multiclass", num_class=len(self.seen_), max_delta_step=5)
        elif self.n_classes:
            options.update(objective="binary")
        categorical = other_than(range(len(columns.known_)), columns.large_)
        train = lightgbm.Dataset(
            X,
            y,
            weight=weights,
            init_score=self._initial_scores(X),
            categorical_feature=categorical,
        )
        watched = None
        if X_val is not None:
            options.update(early_stopping_round=20)
            watched = [
                train.create_valid(
                    X_val, y_val, val_weights, init_score=self._initial_scores(X_val)
                )
            ]
        self.model_ = lightgbm.train(options, train, self.setting, watched)
        self.setting_ = self.model_.best_iteration or self.setting

    def _boost_without_lightgbm(
        self, X: Any, y: Any, X_val: Any, y_val: Any, options: Any, **weighting: Any
    ) -> None:
        warnings.warn("LightGBM cannot be loaded, so scikit-learn stands in.", stacklevel=1)
        task = "Classifier" if self.n_classes else "Regressor"
        self.model_ = getattr(ensemble, f"HistGradientBoosting{task}")(
            learning_rate=options["learning_rate"],
            max_iter=self.setting,
            max_leaf_nodes=options["num_leaves"],
            min_samples_leaf=options["min_data_in_leaf"],
            max_features=options["feature_fraction"],
            l2_regularization=1.0,
            early_stopping=X_val is not None,
            random_state=self.random_state,
        )
        X[0, np.isnan(X).all(axis=0)] = 0  # it cannot bin a column of only missing values
        self.model_.fit(X, y, X_val=X_val, y_val=y_val, **weighting)
        if X_val is not None:
            self.setting_ = int(np.argmax(self.model_.validation_score_))

    def predict(self, columns: BlendColumns, features: Features) -> Any:
        """Numbers of shape (n_rows,), or log probabilities of shape (n_rows, n_classes)."""
        X = self._inputs(columns, features)
        if self.n_classes:
            probabilities = np.zeros((X.shape[0], self.n_classes))
            probabilities[:, self.seen_] = 1 if self.model_ is None else self._outputs(X)
            return np.log(probabilities + (0.01 if self.kind_ == "extra_trees" else 1e-5))
        if self.model_ is None:
            return np.full(X.shape[0], self.seen_[0])
        y_pred = self._outputs(X) * self.spread_ + self.centre_
        if self.name == self.kind_:
            return y_pred
        # One wild input must not become an astronomical prediction.
        return np.exp(y_pred.clip(max=np.log(2 * self.seen_[1] + self.shift_))) - self.shift_

    def _outputs(self, X: Any) -> Any:
        """The model's numbers, or its probability of each class that it has seen."""
        if isinstance(self.model_, BaseEstimator):
            return self.model_.predict_proba(X) if self.n_classes else self.model_.predict(X)
        scores = self.model_.predict(X, raw_score=True, num_threads=1)
        if self.guide_:
            scores += self._initial_scores(X)
        if not self.n_classes:
            return scores
        # With two classes, the scores are the second one's log odds.
        return special.softmax(scores if scores.ndim == 2 else np.outer(scores, [0, 1]), axis=1)


def _for_guide(columns: BlendColumns, features: Features) -> Features:
    """Without the words and large categories, on which a linear model would overfit."""
    codes = features.codes.copy()
    codes[:, columns.large_] = 0
    return features._replace(codes=codes, words=features.words[:, :0])
