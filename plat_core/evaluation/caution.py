"""The one wording of why a model's genes and predictions cannot be taken at their word."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from plat_core.errors import name_some


@dataclass(frozen=True)
class Caution:
    """A ``title`` of a few words, and a sentence that stands wherever the genes are shown."""

    title: str
    text: str

    @classmethod
    def no_signal(cls, model: str) -> Self:
        return cls(
            "No clear signal",
            f"{model} is not clearly better than chance, so no gene is reliable, and nor are its predictions.",
        )

    @classmethod
    def confounded(cls, model: str, cause: str) -> Self:
        return cls(
            "May be the batch or the depth",
            f"The label goes with {cause}, so {model}'s genes and predictions may reflect how the samples "
            "were processed, and not their biology.",
        )

    @classmethod
    def one_patient(cls, model: str, classes: list[str]) -> Self:
        return cls(
            "May be one patient",
            f"The samples of {name_some(classes)} may be replicates, so {model}'s genes and predictions may "
            "reflect one patient, and not the class.",
        )


def with_caution(table: pd.DataFrame, caution: Caution | None) -> pd.DataFrame:
    """A table to hand over, with any caution in a last column: it stays with whichever rows are kept."""
    return table if caution is None else table.assign(caution=caution.text)
