"""What a task gives, and how it is saved: whole, or not at all."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from plat_core.paths import staged, write_json

Row = dict[str, Any]
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """Rows for the study's tables ``scores`` and ``search``, and groups of arrays for later tasks."""

    scores: list[Row] = field(default_factory=list)
    search: list[Row] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    arrays: dict[str, Arrays] = field(default_factory=dict)


def save_outcome(outcome: Outcome, path: Path) -> None:
    """Write the arrays beside ``path``, and then the JSON file that says the task is done."""
    if outcome.arrays:
        flat = {
            f"{group}/{name}": np.ascontiguousarray(array)
            for group, arrays in outcome.arrays.items()
            for name, array in arrays.items()
        }
        with staged(path.with_suffix(".safetensors")) as draft:
            save_file(flat, draft)
    write_json(path, vars(outcome) | {"arrays": bool(outcome.arrays)})


def load_outcome(path: Path, *, arrays: bool) -> Outcome | None:
    """A saved outcome, with or without its arrays. If it is missing or damaged, the task is not done."""
    try:
        record = json.loads(path.read_bytes())
        has_arrays, outcome = record["arrays"], Outcome(**record | {"arrays": {}})
        if not (arrays and has_arrays):
            return outcome
        groups: dict[str, Arrays] = defaultdict(dict)
        for key, array in sorted(load_file(path.with_suffix(".safetensors")).items()):
            group, name = key.split("/")
            groups[group][name] = array
        return replace(outcome, arrays=dict(groups))
    except (OSError, ValueError, KeyError, TypeError, SafetensorError):
        return None
