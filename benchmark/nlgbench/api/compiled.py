"""Compiling with numba, also in an install that has nowhere to keep the machine code."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `numba.njit(cache=True, **options)`. Where no folder can be written, each process compiles."""
    from numba import njit

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # numba can write neither beside the source nor in the user's cache folder
            _warn_once()
            return njit(**options)(function)

    return decorate


@cache
def _warn_once() -> None:
    logging.getLogger("nlgbench").warning(
        "There is no folder in which to keep compiled code, so each command takes some seconds to compile it again. "
        "Set NUMBA_CACHE_DIR to a folder that you can write in."
    )
