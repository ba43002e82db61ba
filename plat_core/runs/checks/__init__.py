"""Slow checks of a run's explanations. Each is run on request and saved with the run.

A check is a module with two functions, and a line in ``CHECKS``:

``measure(trial, **counts) -> (record, tables)``
    Does the work. It imports torch itself, so that a page can import the module without it.
``readings(run, results) -> list[str]``
    What was found, as plain sentences.
"""

from plat_core.runs.checks.registry import CHECKS, check_readings, run_check, saved_check

__all__ = ["CHECKS", "check_readings", "run_check", "saved_check"]
