"""Pieces of work, each kept in a folder that is named after its inputs and is either whole or absent."""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from compound_drift.base.messages import notice
from compound_drift.base.study import HOME

MANIFEST = "checksums.json"


def results_root() -> Path:
    """results/ in the working folder. Notebooks of a checkout share the one at its top with the command."""
    in_lab = Path.cwd().is_relative_to(HOME / "notebooks") and (HOME / "Makefile").exists()
    return (HOME if in_lab else Path.cwd()) / "results"


def cache_root() -> Path:
    """Where pieces are kept, unless a parameter says otherwise."""
    return Path(os.environ.get("COMPOUND_DRIFT_CACHE") or results_root() / "cache").expanduser().resolve()


def digest(*inputs: Any) -> str:
    """A short name for anything that JSON can hold, and for pieces."""
    text = json.dumps(inputs, sort_keys=True, default=lambda piece: piece.folder.name)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


_checksums: dict[tuple[Path, int, int, int], int] = {}


def _checksum(path: Path) -> int:
    stat = path.stat()
    state = (path, stat.st_size, stat.st_mtime_ns, stat.st_ino)
    if state not in _checksums:
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                checksum = zlib.crc32(block, checksum)
        _checksums[state] = checksum
    return _checksums[state]


def _contents(folder: Path) -> dict[str, int]:
    return {path.name: _checksum(path) for path in sorted(folder.iterdir()) if path.name != MANIFEST}


@dataclass(frozen=True)
class Piece:
    """One call, `build(folder, *arguments)`, that writes files into a folder once `needs` are finished."""

    folder: Path
    build: Callable[..., None]
    arguments: tuple[Any, ...]
    needs: tuple["Piece", ...] = ()

    @property
    def stage(self) -> str:
        return self.folder.parent.name

    def is_whole(self) -> bool:
        """Whether the piece is finished, with every file as it was written."""
        try:
            # NFS remembers that a name was missing until its folder is opened again.
            os.scandir(self.folder.parent).close()
            return json.loads((self.folder / MANIFEST).read_bytes()) == _contents(self.folder)
        except (OSError, ValueError):
            return False

    def finish(self) -> None:
        """Build the piece, unless another run has. The lock dies with its process, so a crash blocks nobody."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder.with_suffix(".lock")):
            if self.is_whole():
                return
            if self.folder.exists():
                notice(f"{self.folder} is damaged; computing it again.")
                shutil.rmtree(self.folder)
            partial = self.folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                self.build(partial, *self.arguments)
                (partial / MANIFEST).write_text(json.dumps(_contents(partial)))
                partial.rename(self.folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)


@dataclass(frozen=True)
class Cache:
    root: Path

    def piece(
        self, stage: str, key: Any, build: Callable[..., None], *arguments: Any, needs: tuple[Piece, ...] = ()
    ) -> Piece:
        """`key` holds the method's version and every input that decides the result; `needs` count as inputs."""
        return Piece(self.root / stage / digest(key, needs), build, arguments, needs)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write a result, which takes the place of `path` only when it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
