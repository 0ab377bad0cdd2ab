"""The one value that passes from step to step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from assay.arrays import Array
from assay.containers import other_than
from assay.data.dataset import Dataset, columns_of
from assay.data.labels import Label, as_labels, usual_positive
from assay.engine.edits import Edit

if TYPE_CHECKING:
    from assay.models.fitting import Prepared
    from assay.models.model import Model
    from assay.models.preprocessing import Stage

Task = Literal["classification", "regression"]


class HasTask:
    """What a state and a model both tell of their `task`."""

    task: Any

    @property
    def is_classification(self) -> bool:
        return self.task == "classification"

    @property
    def is_regression(self) -> bool:
        return self.task == "regression"


@dataclass(frozen=True)
class State(HasTask):
    """What the steps so far have made of the data.

    A row's identity is its label in the table's index: its number in the data as it was read, from
    0. That finds its image, its dropped columns and its side of the split, whatever rows have been
    filtered out since. A step that makes new rows numbers them afresh, and names their `keys`.
    """

    data: Dataset
    table: pd.DataFrame
    seed: int = 0
    target: str | None = None
    id: str | None = None
    weights: str | None = None  # the column of sample weights
    task: Task | None = None
    positive: Label | None = None  # as written; see `positive_class`
    awaited: Mapping[str, Any] | None = None  # target, task and positive, until a step makes it
    hidden: frozenset[str] = frozenset()  # never features: made from the target, or the split's key
    kept: frozenset[str] = frozenset()  # named by the last `keep`: features, even in the target
    sampled: Literal["random", "first", "last"] | None = None  # how `sample` chose these rows
    dropped: pd.DataFrame = field(default_factory=pd.DataFrame)  # as they were when removed
    keys: tuple[str, ...] = ()  # the columns that tell apart the rows that a step made
    test: pd.Index | None = None
    split_by: tuple[Literal["time", "group"], str] | None = None
    edits: tuple[Edit, ...] = ()  # what was done to the table, for `predict` to repeat
    preprocessing: tuple["Stage", ...] = ()
    # By address, the step and the options behind each stage, so that `tune` can vary them.
    preprocessing_steps: Mapping[str, tuple[str, dict[str, Any]]] = field(default_factory=dict)
    prepared: "Prepared | None" = None  # only saves time, so a record does not keep it
    model: "Model | None" = None
    chosen: Mapping[str, Any] = field(default_factory=dict)  # left for later steps, such as "k"
    given: frozenset[str] = frozenset()  # the `gives` of earlier steps
    step: str = ""  # the address of the step that is running
    rehearsal: bool = False  # `check` is running this step only to learn the columns

    def replace(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def edited(self, edit: Edit) -> Self:
        return self.replace(table=edit.apply(self.table), edits=(*self.edits, edit))

    def check_split(self, *, shuffled: bool = False) -> None:
        """Let each edit refuse the split, or folds that are `shuffled` if it has no key."""
        for position, edit in enumerate(self.edits):
            edit.check_split(self, self.edits[position + 1 :], shuffled=shuffled)

    def hiding(self, columns: set[str]) -> Self:
        """The state in which these columns are not features."""
        return self.replace(hidden=self.hidden | columns)

    def choosing(self, **choices: Any) -> Self:
        return self.replace(chosen={**self.chosen, **choices})

    @property
    def has_images(self) -> bool:
        return self.data.images is not None

    @property
    def split_column(self) -> str | None:
        """The column of times or groups that the split and the folds follow."""
        return self.split_by[1] if self.split_by else None

    @property
    def time_column(self) -> str | None:
        """The `split_column`, if the split is by time."""
        return self.split_column if self.split_by and self.split_by[0] == "time" else None

    @property
    def features(self) -> list[str]:
        withheld = {self.target, self.id, self.weights, *self.hidden}
        return other_than(self.table.columns, withheld)

    @property
    def number_features(self) -> list[str]:
        return columns_of(self.table[self.features], "number")

    @property
    def train(self) -> pd.DataFrame:
        """The rows that any step may look at."""
        return self.table if self.test is None else self.table[~self.is_test(self.table)]

    @property
    def labelled(self) -> pd.DataFrame:
        """The training rows that have a target."""
        return self.table[self.is_labelled]

    @cached_property
    def y_train(self) -> Array:
        """The target of `labelled`, without a copy of the other columns."""
        return self.y(self.table[[self.target]][self.is_labelled])

    @cached_property
    def classes(self) -> Array:
        """The classes in `y_train`, sorted."""
        return np.unique(self.y_train)

    @cached_property
    def is_labelled(self) -> NDArray[np.bool_]:
        """Whether each row of the table is in the training set and has a target."""
        return self.table[self.target].notna().to_numpy() & ~self.is_test(self.table)

    def is_test(self, rows: pd.DataFrame) -> NDArray[np.bool_]:
        """Whether each row is in the test set. NumPy looks row numbers up faster than pandas."""
        return np.isin(rows.index, [] if self.test is None else self.test)

    @property
    def held_out(self) -> pd.DataFrame | None:
        """The test rows. Only `evaluate` may look at them."""
        return None if self.test is None else self.table[self.is_test(self.table)]

    @property
    def scored(self) -> pd.DataFrame:
        """The test rows that have a target; without a test set, the training rows that do."""
        return self.labelled if (rows := self.held_out) is None else rows.dropna(subset=self.target)

    def with_dropped(self, rows: pd.DataFrame) -> pd.DataFrame:
        """These rows of the table, with the columns that steps have removed from them."""
        gone = self.dropped.columns.difference(rows.columns, sort=False)
        return pd.concat([rows, self.dropped[gone].reindex(rows.index)], axis=1)

    def identity(self, rows: pd.DataFrame) -> pd.DataFrame:
        """What names each row in a saved table: its number from 1, its id and its keys."""
        names = {"id": self.id} if self.id else {}
        names |= {key: key for key in self.keys if key not in (self.id, "row", *names)}
        whole = self.with_dropped(rows) if self.keys else rows
        named = {name: whole[column].to_numpy() for name, column in names.items()}
        return pd.DataFrame({"row": rows.index + 1} | named)

    def images(self, rows: pd.DataFrame) -> NDArray[np.uint8] | None:
        if self.data.images is None:
            return None
        index = rows.index.to_numpy()
        if len(index) and (np.diff(index) == 1).all():
            return self.data.images[index[0] : index[-1] + 1]  # a view, where a copy is 150 MB
        return self.data.images[index]

    def y(self, rows: pd.DataFrame) -> Array:
        """The target of rows that have one: floats, or classes as whole numbers or text."""
        column = rows[self.target]
        return column.to_numpy(float) if self.is_regression else as_labels(column)

    def sample_weight(self, rows: pd.DataFrame) -> Array:
        """The weight of each row, even if a step has dropped the column; 1 without `weights`."""
        if self.weights is None:
            return np.ones(len(rows), int)
        return self.with_dropped(rows)[self.weights].to_numpy(float)

    @cached_property
    def train_weight(self) -> Array:
        """The `sample_weight` of `labelled`."""
        return self.sample_weight(self.table.filter(items=[self.weights])[self.is_labelled])

    @cached_property
    def positive_class(self) -> Label | None:
        """Of two classes, the one that was named; else 1, true or yes; else the rarer.

        All rows are counted, so that the seed of the split cannot change it.
        """
        if not self.is_classification:
            return None
        usual = usual_positive(self.y(self.table[[self.target]].dropna()))
        return usual if usual is None or self.positive is None else self.positive

    def label(self, column: str | None) -> str:
        """A column's name with its unit, for an axis."""
        unit = self.data.units.get(str(column))
        return f"{column} ({unit})" if unit else str(column)
