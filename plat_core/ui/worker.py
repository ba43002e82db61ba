"""Run short calls that need torch, shap or gseapy outside the page process, which is quick without them."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import partial
from typing import ParamSpec, TypeVar

import streamlit as st

from plat_core.errors import InputError
from plat_core.processes import worker_pool

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@st.cache_resource(show_spinner=False)
def _pool() -> Executor:
    return worker_pool(1, threads=2)


def _submit(function: Callable[[], _Result]) -> "Future[_Result]":
    try:
        return _pool().submit(function)
    except BrokenExecutor:
        # The worker died in an earlier call, or since.
        _pool.clear()
        return _pool().submit(function)


def in_worker(
    function: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> _Result:
    """Call a library function in the worker, which keeps its imports between calls, and wait for it."""
    try:
        return _submit(partial(function, *args, **kwargs)).result()
    except BrokenExecutor as error:
        raise InputError("The calculation was stopped, most likely for lack of memory. Try again.") from error
