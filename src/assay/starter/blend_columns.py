"""How the blend turns a table of numbers, categories and text into arrays."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

FEW_CATEGORIES = 10  # where there are more, trees also get the target's mean in each category
_NOT_LATIN = "[\u0370-\u1dff\u2600-\U0001faff]"  # other scripts, and emoji


class Features(NamedTuple):
    """Arrays with a row for each row of the table."""

    numbers: Any  # with NaN for missing values
    codes: Any  # of the categories; 0 is a rare or unknown one
    words: Any  # sparse TF-IDF of words and pairs of words
    common_words: Any  # for each text, the counts of its 30 commonest words, and its length

    def take(self, rows: Any) -> "Features":
        return Features(*(array[rows] for array in self))


class BlendColumns(BaseEstimator):
    """Makes `Features` of a table, without looking at the target.

    Attributes:
        numeric_: The positions of the numeric columns.
        known_: The categories that occur more than once, by the position of each other column.
        large_: Which of those columns have over FEW_CATEGORIES.
        words_: The hashes of the words that are kept, and their IDF, by a text column's position.
        characters_: The longest character n-gram, by the position of each text that needs them.
        knots_: Quantiles of the numbers, of shape (n_knots, n_numeric).
        gappy_: Whether each numeric column has missing values.
    """

    characters_: Mapping[str, int] = MappingProxyType({})  # as in models that were saved without it

    def fit(self, X: pd.DataFrame) -> Self:
        self.characters_ = {}
        self.numeric_ = []
        self.known_ = {}
        self.words_ = {}
        for position, (_, column) in enumerate(X.items()):
            if column.dtype.kind in "iufb":
                self.numeric_.append(position)
                continue
            sizes = _as_text(column).value_counts().sort_index()
            self.known_[str(position)] = sizes.index[sizes > 1].str[:100].unique().to_numpy(str)
            texts = sizes.index[:: len(sizes) // 1000 + 1].str
            is_other_script = texts.contains(_NOT_LATIN).mean() > 0.1
            has_spaces = texts.contains(" ").mean() > 0.5
            if len(sizes) > 20 and (is_other_script or has_spaces):
                if is_other_script:  # in Chinese, two characters are a word already
                    self.characters_[str(position)] = 3 if has_spaces else 2
                n_texts = self._word_counts(X, str(position)).getnnz(axis=0)  # that hold each word
                kept = np.flatnonzero(n_texts > 1)
                kept = kept[np.argsort(-n_texts[kept], kind="stable")[:100_000]]
                if len(kept):
                    self.words_[str(position)] = kept, 1 + np.log(len(X) / n_texts[kept])
        numbers = pd.DataFrame(self._numbers(X))
        n_pieces = np.clip(min(800, len(X)) // max(numbers.shape[1], 1), 1, 10)
        self.knots_ = numbers.quantile(np.linspace(0, 1, n_pieces + 1)).fillna(0).to_numpy()
        self.median_ = numbers.median().fillna(0).to_numpy()
        self.gappy_ = numbers.isna().any().to_numpy()
        self.scale_ = numbers.std().where(lambda deviation: deviation > 0, np.inf).to_numpy()
        self.large_ = [n for n, one in enumerate(self.known_.values()) if len(one) > FEW_CATEGORIES]
        return self

    def _numbers(self, X: pd.DataFrame) -> Any:
        numbers = X.iloc[:, self.numeric_].to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def _word_counts(self, X: pd.DataFrame, position: str) -> Any:
        """A sparse row for each text, with a column for each hash of a word or a pair of words."""
        counter = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
        inverse, distinct = pd.factorize(_as_text(X.iloc[:, int(position)]))
        counts = counter.transform(distinct)
        if longest := self.characters_.get(position):  # the pattern for words loses such text
            counter.set_params(analyzer="char_wb", ngram_range=(1, longest))
            counts += counter.transform(distinct)
        return counts[inverse]

    def transform(self, X: pd.DataFrame) -> Features:
        codes = np.zeros((len(X), len(self.known_)), int)
        for index, (position, known) in enumerate(self.known_.items()):
            inverse, distinct = pd.factorize(X.iloc[:, int(position)], use_na_sentinel=False)
            codes[:, index] = pd.Index(known).get_indexer(_as_text(distinct).str[:100])[inverse] + 1
        words = [sparse.csr_matrix((len(X), 0))]
        common = [np.empty((len(X), 0))]
        for position, (kept, idf) in self.words_.items():
            counts = self._word_counts(X, position)
            words.append(normalize(counts[:, kept].log1p().multiply(idf).tocsr()))
            common += [counts[:, kept[:30]].toarray(), counts.getnnz(axis=1)]
        return Features(
            self._numbers(X), codes, sparse.hstack(words, "csr"), np.column_stack(common)
        )

    def for_linear(self, features: Features, *, splines: bool) -> Any:
        """One matrix: the numbers, missing indicators, one-hot categories and words."""
        is_missing = np.isnan(features.numbers)
        filled = np.where(is_missing, self.median_, features.numbers)
        if splines:
            numbers = self._ramps(filled) - self._ramps(self.median_[None])
        else:
            numbers = (filled - self.median_) / self.scale_
        n_rows, n_categorical = features.codes.shape
        starts = np.cumsum([0, *(len(known) + 1 for known in self.known_.values())])
        hot = (features.codes + starts[:-1]).ravel()
        row_starts = np.arange(n_rows + 1) * n_categorical
        one_hot = sparse.csr_matrix((np.ones(len(hot)), hot, row_starts), (n_rows, starts[-1]))
        # The column of zeros keeps the matrix from being empty.
        dense = np.column_stack([np.zeros(n_rows), numbers, is_missing[:, self.gappy_]])
        wide = sparse.hstack([one_hot, features.words], "csr")
        if wide.shape[1] <= 400:
            return np.hstack([dense, wide.toarray()])
        return sparse.hstack([sparse.csr_matrix(dense), wide], "csr")

    def _ramps(self, numbers: Any) -> Any:
        """A ramp from 0 to 1 between each two knots, so that a penalty makes the curve smooth."""
        widths = np.diff(self.knots_, axis=0)
        ramps = (numbers[:, None] - self.knots_[:-1])[:, widths > 0] / widths[widths > 0]
        return ramps.clip(0, 1)


def _as_text(values: Any) -> Any:
    return values.astype("str").fillna("")
