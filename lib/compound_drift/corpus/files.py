"""The files of a corpus: listed, checksummed and opened, whether loose, compressed or inside a zip."""

import bz2
import gzip
import json
import lzma
import os
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from compound_drift.base.cache import Cache, digest, file_digest, replacing
from compound_drift.base.messages import StudyError

DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# zipfile raises RuntimeError for a password or an unknown method of compression.
UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
# A file younger than this could change again without a new time stamp.
SETTLED_SECONDS = 2


class Source(NamedTuple):
    """A file, or a member of a zip."""

    path: Path
    member: str | None
    name: str  # below the corpus's folder, with a zip as one more folder
    size: int

    def __str__(self) -> str:
        return f"{self.path}, member {self.member}" if self.member else str(self.path)

    @property
    def compression(self) -> str:
        suffix = os.path.splitext(self.name)[1].lower()
        return suffix if suffix in DECOMPRESSORS else ""

    @property
    def stem_and_suffix(self) -> tuple[str, str]:
        name = self.name.rpartition("/")[2]
        stem, suffix = os.path.splitext(name[: len(name) - len(self.compression)])
        return stem, suffix.lower()

    def open(self) -> BinaryIO:
        file: Any = _archive(self.path).open(self.member) if self.member else self.path
        if self.compression:
            return DECOMPRESSORS[self.compression](file)
        return file if self.member else file.open("rb")

    @contextmanager
    def reading(self) -> Iterator[BinaryIO]:
        with ExitStack() as stack:
            stack.enter_context(readable(self))
            yield stack.enter_context(self.open())


@contextmanager
def readable(what: Source | Path) -> Iterator[None]:
    try:
        yield
    except (PermissionError, FileNotFoundError) as error:
        raise StudyError(f"{what}: cannot be read ({error.strerror}).") from error
    except UNREADABLE as error:
        raise StudyError(f"{what}: a broken file or archive ({error}). Download or pack it again.") from error


def _state(path: Path) -> list[int]:
    stat = path.stat()
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _archive(path: Path) -> zipfile.ZipFile:
    return _open_archive(path, *_state(path))


@lru_cache(2)
def _open_archive(path: Path, *state: int) -> zipfile.ZipFile:
    # A decade of COHA has thousands of members, and opening a zip reads the list of them all.
    return zipfile.ZipFile(path)


def corpus_files(root: Path, cache: Cache | None = None) -> dict[str, Path]:
    """Every file at or below `root`, by name, in sorted order. Hidden folders and the cache are not entered."""
    if root.is_file():
        return {root.name: root}
    if not root.is_dir():
        raise StudyError(f"{root}: no such file or folder. Give the corpus's path under [corpus] or with --corpus.")

    def refuse(error: OSError) -> None:
        raise StudyError(f"{error.filename}: cannot be read ({error.strerror}).")

    files: dict[str, Path] = {}
    seen = {root.resolve(), cache and cache.root.resolve()}
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(folder)
        entered = {(here / name).resolve(): name for name in sorted(folders) if not name.startswith(".")}
        folders[:] = [name for place, name in entered.items() if place not in seen]
        seen.update(entered)
        prefix = "".join(f"{part}/" for part in here.relative_to(root).parts)
        files |= {prefix + name: here / name for name in names}
    return dict(sorted(files.items()))


def sources_in(files: dict[str, Path]) -> Iterator[Source]:
    for name, path in files.items():
        with readable(path):
            if path.suffix.lower() != ".zip" or is_clutter(name):
                yield Source(path, None, name, path.stat().st_size)
                continue
            members = {info.filename: info.file_size for info in _archive(path).infolist() if not info.is_dir()}
        for member, size in sorted(members.items()):
            yield Source(path, member, f"{name}/{member}".replace("\\", "/"), size)


def is_clutter(name: str) -> bool:
    """What operating systems and editors leave behind."""
    return any(
        part.startswith((".", "~$")) or part.lower() in ("__macosx", "thumbs.db", "desktop.ini")
        for part in name.split("/")
        if part != "."
    )


_known: dict[str, list] = {}


def checksums(files: dict[str, Path], root: Path, cache: Cache | None) -> dict[str, str]:
    """SHA-256 by name. A file is read again only when its size or a time stamp has changed."""
    memo = cache and cache.root / "corpus-checksums" / f"{digest(str(root))}.json"
    remembered = _remembered(memo) if memo else {}
    sums, settled = {}, {}
    for name, path in files.items():
        with readable(path):
            state = _state(path)
            old = time.time() - state[-1] / 1e9 > SETTLED_SECONDS
            known = _known.get(str(path)) or remembered.get(str(path))
            sums[name] = known[1] if known and known[0] == state else file_digest(path)
        if old:
            settled[str(path)] = [state, sums[name]]
    _known.update(settled)
    if memo and settled != remembered:
        with replacing(memo) as partial:
            partial.write_text(json.dumps([digest(settled), settled]))
    return sums


def _remembered(memo: Path) -> dict[str, list]:
    try:
        check, remembered = json.loads(memo.read_bytes())
    except (OSError, ValueError, TypeError):
        return {}
    return remembered if check == digest(remembered) else {}
