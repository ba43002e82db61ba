"""What a user chooses for a run."""

from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from plat_core.errors import InputError
from plat_core.models.registry import ModelOptions, check_model

MOST_FOLDS = 20


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of one analysis.

    Attributes
    ----------
    models : tuple of str
        The first is the one that the verdict, the genes and predictions are about by default.
    positive : str, optional
        Of two classes, the one that sensitivity is about. By default it goes by their names.
    group, batch : str, optional
        The sheet's columns of patients and batches. By default they are found from names and data.
    ignore : tuple of str
        Columns that are neither patients, batches nor a baseline, such as those that follow from the label.
    leave_batch_out : bool
        Test on whole batches that the model has not seen, instead of on random folds.
    """

    models: tuple[str, ...] = ("plat", "ridge")
    options: ModelOptions = field(default_factory=ModelOptions)
    folds: int = 5
    positive: str | None = None
    group: str | None = None
    batch: str | None = None
    ignore: tuple[str, ...] = ()
    leave_batch_out: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.models, str):
            raise InputError(f"The models must be a list of names, such as [{self.models!r}].")
        if isinstance(self.ignore, str):
            raise InputError(f"The columns to ignore must be a list of names, such as [{self.ignore!r}].")
        if not isinstance(self.options, ModelOptions):
            raise InputError(f"The options must be given as ModelOptions(...), not as {self.options!r}.")
        if not self.models or len(set(self.models)) < len(self.models):
            raise InputError("Choose at least one model, and each only once.")
        for name in self.models:
            check_model(name)
        if not isinstance(self.folds, Integral) or not 2 <= self.folds <= MOST_FOLDS:
            raise InputError(f"The number of folds must be from 2 to {MOST_FOLDS}, not {self.folds}.")

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Settings":
        """The inverse of ``dataclasses.asdict``, after a trip through JSON."""
        record = {name: tuple(value) if isinstance(value, list) else value for name, value in record.items()}
        record["options"] = ModelOptions(**record["options"])
        return cls(**record)

    def arguments(self) -> list[str]:
        """The options of ``plat train`` that choose these settings."""
        words = [f"--model={name}" for name in self.models] + [f"--ignore={name}" for name in self.ignore]
        for chosen, default in ((self.options, ModelOptions()), (self, Settings())):
            for name in (
                each.name
                for each in fields(chosen)
                if each.name not in ("models", "ignore", "options", "device")
            ):
                value = getattr(chosen, name)
                if value != getattr(default, name):
                    flag = "--seed" if name == "random_state" else f"--{name.replace('_', '-')}"
                    words.append(flag if value is True else f"{flag}={value}")
        return words
