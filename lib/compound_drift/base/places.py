"""Where things lie: the notebooks and data, results, the cache, and what users keep."""

import os
from pathlib import Path

from platformdirs import user_data_path

Place = str | os.PathLike

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the notebooks and the data; a checkout has them at its top.
HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def working_folder() -> Path:
    """The current folder. For a checkout's notebooks it is the checkout's top, as it is for the command."""
    in_lab = Path.cwd().is_relative_to(HOME / "notebooks") and (HOME / "Makefile").exists()
    return HOME if in_lab else Path.cwd()


def located(typed: Place) -> Path:
    """A path that a user typed. In a checkout's notebooks, `results/...` or `data/...` is the one at its top."""
    path, top = Path(typed).expanduser(), working_folder()
    if top == Path.cwd() or path.is_absolute() or path.exists():
        return path
    first = path.parts[0]
    return top / path if first == "results" or (first != ".." and (top / first).exists()) else path


def results_root() -> Path:
    """Where results go, unless a parameter says otherwise."""
    return working_folder() / "results"


def cache_root(folder: Place | None = None) -> Path:
    """Where finished work is kept: in `folder`, in COMPOUND_DRIFT_CACHE, or else among the results."""
    return located(folder or os.environ.get("COMPOUND_DRIFT_CACHE") or results_root() / "cache").resolve()


def ratings_folder() -> Path:
    """Where users keep their copy of the published ratings. It outlasts any cache."""
    return user_data_path("compound-drift", appauthor=False) / "ratings"
