"""Store a fitted model or preprocessor as open files, and never as a pickle.

Arrays, and dicts of arrays, go to safetensors, and all else to JSON. A model keeps no other library's objects,
whose saved form would not outlast that library's next release.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors.numpy import load_file, save_file

from plat_core.data.storage import map_arrays
from plat_core.inference.scores import State
from plat_core.paths import write_json

_Fitted = TypeVar("_Fitted")


def save_fitted(fitted: object, folder: Path) -> None:
    """Write the constructor's settings, and the learned attributes, whose names end in an underscore."""
    folder.mkdir(parents=True)
    settings: dict[str, Any] = {}
    plain: dict[str, Any] = {}
    arrays: dict[str, np.ndarray] = {}
    for name, value in vars(fitted).items():
        if not name.endswith("_"):
            settings[name] = value
        elif isinstance(value, np.ndarray):
            arrays[name] = value
        elif (
            isinstance(value, dict) and value and all(isinstance(item, np.ndarray) for item in value.values())
        ):
            arrays |= {f"{name}/{key}": item for key, item in value.items()}
        else:
            plain[name] = value
    texts = {name: arrays.pop(name) for name in list(arrays) if arrays[name].dtype.kind in "OU"}
    write_json(folder / "state.json", {"settings": settings, "learned": plain, "texts": texts})
    save_file(
        {name: np.asarray(array, order="C") for name, array in arrays.items()}, folder / "weights.safetensors"
    )


def load_fitted(make: Callable[..., _Fitted], folder: Path) -> _Fitted:
    """Rebuild what ``save_fitted`` wrote. ``make`` is its class: a file never names the code to run."""
    settings, learned = _read(folder, load_file)
    fitted = make(**settings)
    vars(fitted).update(learned)
    return fitted


def map_state(folder: Path) -> State:
    """The settings and attributes alone, at once at any size. The file stays open while the arrays last."""
    settings, learned = _read(folder, map_arrays)
    return settings | learned


def _read(
    folder: Path, read_arrays: Callable[[Path], dict[str, np.ndarray]]
) -> tuple[dict[str, Any], dict[str, Any]]:
    state = json.loads((folder / "state.json").read_bytes())
    learned = state["learned"] | {
        name: np.array(texts, dtype=object) for name, texts in state["texts"].items()
    }
    for path, array in read_arrays(folder / "weights.safetensors").items():
        name, _, key = path.partition("/")
        learned[name] = learned.get(name, {}) | {key: array} if key else array
    return state["settings"], {name: value for name, value in learned.items() if name.endswith("_")}
