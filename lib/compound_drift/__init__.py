"""Follow English noun compounds through time, and predict from that history how literal they are today.

The names in `__all__` are the public interface. Every module below this one may change.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING, Any

from compound_drift import history
from compound_drift.base.messages import StudyError

if TYPE_CHECKING:
    from compound_drift.api import LoadedStudy, Trace, load_study
    from compound_drift.histories import History, discover

__all__ = ["History", "LoadedStudy", "StudyError", "Trace", "discover", "history", "load_study"]


class _CallablePackage(ModuleType):
    """`history` is a function and a subpackage. As two things, the one imported later would hide the other."""

    @property
    def __wrapped__(self) -> Any:
        return importlib.import_module("compound_drift.histories").history

    def __call__(self, *arguments: Any, **options: Any) -> "History":
        return self.__wrapped__(*arguments, **options)


history.__class__ = _CallablePackage


def __getattr__(name: str) -> Any:
    # On demand, so that the command and every worker process start without the plotting libraries.
    if name in ("History", "discover"):
        return getattr(importlib.import_module("compound_drift.histories"), name)
    if name in __all__:
        return getattr(importlib.import_module("compound_drift.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
