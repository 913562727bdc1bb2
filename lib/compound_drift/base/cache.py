"""Pieces of work, each kept in a folder that is named after its inputs and is either whole or absent."""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from compound_drift.base.messages import notice

MANIFEST = "checksums.json"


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


@cache
def _clear_abandoned(stage: Path) -> None:
    """Remove, once a process, the unfinished pieces of runs that were killed. Their locks are free."""
    for partial in stage.glob("*.partial"):
        with suppress(Timeout), FileLock(partial.with_suffix(".lock"), timeout=0):
            shutil.rmtree(partial, ignore_errors=True)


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
        _clear_abandoned(self.folder.parent)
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
