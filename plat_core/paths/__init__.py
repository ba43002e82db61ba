"""Where the bundled files and the user's own files live, and how to write there safely."""

from plat_core.paths.places import APP_FOLDER, ASSETS, home_folder, user_path
from plat_core.paths.scratch import Scratch, sweep
from plat_core.paths.writing import (
    check_output_folder,
    staged,
    staged_folder,
    staged_output,
    to_json,
    write_json,
    writing_to,
)

__all__ = [
    "APP_FOLDER",
    "ASSETS",
    "Scratch",
    "check_output_folder",
    "home_folder",
    "staged",
    "staged_folder",
    "staged_output",
    "sweep",
    "to_json",
    "user_path",
    "write_json",
    "writing_to",
]
