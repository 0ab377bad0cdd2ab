"""The `@step` decorator, and finding a step by its name without loading the others."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal, TypeVar

from assay import index
from assay.engine.result import Result
from assay.errors import Mistake, suggest

if TYPE_CHECKING:
    from assay.models.model import Model

Check = Callable[..., "Sequence[Model] | None"]
Function = TypeVar("Function", bound=Callable[..., Result])
Role = Literal["rows", "columns", "split", "recipe", "fit", "look", "score", "refit"]


@dataclass(frozen=True)
class Step:
    """A step's function, and what `step` was told of it."""

    function: Callable[..., Result]
    role: Role
    needs: frozenset[str]
    gives: frozenset[str]
    check: Check | None
    check_model: "Callable[[Model], None] | None"
    adds_columns: bool
    inherits: Mapping[str, str]
    instead: Mapping[str, str]
    weighted: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def summary(self) -> str:
        """The first paragraph of its docstring."""
        return (inspect.getdoc(self.function) or "").split("\n\n")[0].replace("\n", " ")

    @property
    def fits_nothing(self) -> bool:
        return self.role in ("rows", "columns", "split", "recipe")

    @property
    def changes_state(self) -> bool:
        return self.fits_nothing or bool(self.gives)

    def lacks(self, given: frozenset[str]) -> list[str]:
        """Those of its needs that the earlier steps have not met."""
        return sorted(need for need in self.needs - given if self.instead.get(need) not in given)


_steps: dict[str, Step] = {}  # those whose modules have been imported
_MODULES = index.modules("STEPS")


def step(
    role: Role = "look",
    *,
    needs: Iterable[str] = (),
    gives: Iterable[str] = (),
    check: Check | None = None,
    check_model: "Callable[[Model], None] | None" = None,
    adds_columns: bool = False,
    inherits: Mapping[str, str] | None = None,
    instead: Mapping[str, str] | None = None,
    weighted: bool = False,
) -> Callable[[Function], Function]:
    """Make a step of `function(state, *, options) -> Result`.

    Args:
        role: What it does, which settles where it may stand. `rows` changes the table's rows and
            comes before `split`. `columns` edits columns, and `predict` replays it. `recipe` adds
            an unfitted transformer to the preprocessing pipeline.
            `fit` learns from the training rows. `look` only reports.
            `score` reports on the test rows, and `refit` learns from them too, so that no `fit` or
            `score` may follow it. `assay check` runs those before `fit`, so they must be quick.
        needs: What must be there: `target`, `table`, `images`, or what an earlier step gives.
        gives: What it leaves in the state for later steps. A `fit` or `look` step that gives
            nothing must return the state as it got it.
        check: Called as the step is, by `assay check`, to raise what can be told without fitting.
            For a step that gives a model, it returns the unfitted ones that the step may leave.
        check_model: Raises if the step cannot work on a model, fitted or not.
        adds_columns: Later steps may name columns that only exist once this step has run.
        inherits: Options that, unless written, are as written on an earlier step of some kind.
        instead: For a need, something else that will do.
        weighted: It follows the top-level key `weights`. Otherwise, with that key, a `fit` step
            is refused, and any other says that it is unweighted.
    """

    def register(function: Function) -> Function:
        name = function.__name__
        owner = _steps[name].function.__module__ if name in _steps else _MODULES.get(name)
        if owner not in (None, function.__module__):
            raise Mistake(f"{function.__module__} defines the step {name!r}, and so does {owner}.")
        _steps[name] = Step(
            function=function,
            role=role,
            needs=frozenset(needs),
            gives=frozenset(gives),
            check=check,
            check_model=check_model,
            adds_columns=adds_columns,
            inherits=inherits or {},
            instead=instead or {},
            weighted=weighted,
        )
        return function

    return register


def names() -> list[str]:
    return sorted({*_MODULES, *_steps})


def get(name: str) -> Step:
    """The step of this name. Its module is imported if need be."""
    if name not in _steps and name in _MODULES:
        import_module(_MODULES[name])
    if name not in _steps:
        hint = suggest(name, names(), otherwise="`assay steps` lists them.")
        raise Mistake(f"There is no step called {name!r}. {hint}")
    return _steps[name]
