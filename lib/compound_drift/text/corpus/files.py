"""The files of a corpus: listed, checksummed and opened, whether loose, compressed or inside a zip."""

import bz2
import gzip
import json
import lzma
import os
import re
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from compound_drift.base.cache import Cache, file_digest
from compound_drift.base.messages import StudyError

DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# zipfile raises RuntimeError for a password or an unknown method of compression.
UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$", re.IGNORECASE)
# An archive may unpack to so many bytes, or to so many times its size. Text never packs so well.
SMALL_ARCHIVE, MOST_PACKING = 256 << 20, 200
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
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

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
        """The unpacked bytes."""
        file: Any = _archive(self.path, *_state(self.path)).open(self.member) if self.member else self.path
        if self.compression:
            return DECOMPRESSORS[self.compression](file)
        return file if self.member else file.open("rb")

    @contextmanager
    def reading(self) -> Iterator[BinaryIO]:
        """Like `open`, with messages for what goes wrong."""
        with readable(self), self.open() as file:
            yield file


@contextmanager
def readable(what: Source | Path) -> Iterator[None]:
    """Turn the errors of reading a file into messages."""
    try:
        yield
    except (PermissionError, FileNotFoundError) as error:
        raise StudyError(f"{error.filename or what}: cannot be read ({error.strerror}).") from error
    except MemoryError as error:
        advice = "Free some memory, or split it into smaller files or texts."
        raise StudyError(f"{what}: there is not enough memory to read it. {advice}") from error
    except UNREADABLE as error:
        raise StudyError(f"{what}: a broken file or archive ({error}). Download or pack it again.") from error


def _state(path: Path) -> list[int]:
    stat = path.stat()
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


@lru_cache(2)
def _archive(path: Path, *state: int) -> zipfile.ZipFile:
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
    """The files, with each zip's members in its place."""
    for name, path in files.items():
        with readable(path):
            if path.suffix.lower() != ".zip" or is_clutter(name):
                yield Source(path, None, name, path.stat().st_size)
                continue
            members = _archive(path, *_state(path)).NameToInfo
            _check_packing(path, sum(info.file_size for info in members.values()))
            for member, info in sorted(members.items()):
                if not info.is_dir():
                    yield Source(path, member, f"{name}/{member}".replace("\\", "/"), info.file_size)


def _check_packing(path: Path, size: int) -> None:
    if size > max(SMALL_ARCHIVE, MOST_PACKING * path.stat().st_size):
        raise StudyError(f"{path}: unpacks past the limit of {MOST_PACKING} times its size. If it is sound, unpack it.")


def without_tars(files: dict[str, Path], key: object, cache: Cache) -> dict[str, Path]:
    """The files, with each tar's members in its place. They are unpacked into the cache, as a tar has no index."""
    found = {}
    for name, path in files.items():
        if not TAR.search(name) or is_clutter(name):
            found[name] = path
            continue
        piece = cache.piece("unpacking", (key, name), _unpack, path)
        piece.finish()
        members = json.loads((piece.folder / "members.json").read_text())
        found |= {f"{name}/{member}": piece.folder / file for member, file in sorted(members.items())}
    return found


def _unpack(folder: Path, path: Path) -> None:
    members, size = {}, 0
    with readable(path), tarfile.open(path, "r|*") as archive:
        for number, member in enumerate(filter(tarfile.TarInfo.isfile, archive)):
            size += member.size + 4096  # the least that a file takes on a disk
            _check_packing(path, size)
            # A member's own path is never written to.
            name = "/".join(step for step in member.name.split("/") if step.strip("."))
            members[name] = f"{number}_" + re.sub(r"[^\w.-]", "_", name)[-60:]
            with (folder / members[name]).open("wb") as file:
                shutil.copyfileobj(archive.extractfile(member), file)  # type: ignore[arg-type]
    (folder / "members.json").write_text(json.dumps(members))


def is_clutter(name: str) -> bool:
    """What operating systems and editors leave behind."""
    return bool(re.search(r"(?i)(^|/)(\.(?!/)|~\$|(__macosx|thumbs\.db|desktop\.ini)(/|$))", name))


def checksums(files: dict[str, Path], root: Path, cache: Cache | None) -> dict[str, str]:
    """SHA-256 by name. With `cache`, files are read again only when a size or a time stamp has changed."""
    with readable(root):
        states = {name: _state(path) for name, path in files.items()}
        if cache is None or any(time.time() - state[-1] / 1e9 < SETTLED_SECONDS for state in states.values()):
            return {name: file_digest(path) for name, path in files.items()}
    piece = cache.piece("checksums", (str(root), states), _write_checksums, files, root)
    piece.finish()
    return json.loads((piece.folder / "sums.json").read_text())


def _write_checksums(folder: Path, files: dict[str, Path], root: Path) -> None:
    (folder / "sums.json").write_text(json.dumps(checksums(files, root, None)))
