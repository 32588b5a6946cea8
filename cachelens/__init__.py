"""Explains an LLM bill from logs: where the money went and why the prompt cache missed.

The names in `__all__` are the public API. Every module under this one is private.
"""

from typing import TYPE_CHECKING, Any

from cachelens.core.errors import CachelensError

if TYPE_CHECKING:
    from cachelens.api import Logs, Report, export, load, simulate

__all__ = ["CachelensError", "Logs", "Report", "export", "load", "simulate"]


def __getattr__(name: str) -> Any:
    """Loads the API on first use, so that `cachelens --help` imports nothing heavy."""
    if name not in __all__:
        raise AttributeError(f"module 'cachelens' has no attribute '{name}'")
    from cachelens import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
