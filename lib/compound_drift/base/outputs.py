"""A folder of results, in which nothing of a user's is written over and nothing is removed in silence."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from compound_drift.base.cache import file_digest
from compound_drift.base.messages import StudyError, notice
from compound_drift.base.record import LIST_OF_NAMES, RECORD, Entry, Record, read_record
from compound_drift.base.wording import and_list, plural

EARLIER = "earlier"  # the folder for an earlier run's files that a later one does not write again
RUN_LOCK, RECORD_LOCK, SCRATCH, UNFINISHED = ".run.lock", ".written.lock", ".scratch", ".unfinished"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write a file, which takes the place of `path` only when it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def _writable(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise StudyError(f"Cannot write in {folder}: {error.strerror} ({error.filename}).") from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. The lock dies with its process, so what a killed run left is cleared here."""
    with ExitStack() as stack:
        with _writable(folder):
            try:
                stack.enter_context(FileLock(folder.resolve() / RUN_LOCK, timeout=0, is_singleton=True))
            except Timeout:
                raise StudyError(f"Another run is writing in {folder}. Wait for it, or choose another --out.") from None
        for depth in range(3):
            for unfinished in folder.glob(f"{'*/' * depth}.*{UNFINISHED}"):
                unfinished.unlink(missing_ok=True)
        shutil.rmtree(folder / SCRATCH, ignore_errors=True)
        stack.callback(shutil.rmtree, folder / SCRATCH, ignore_errors=True)
        yield


def is_locked(folder: Path) -> bool:
    """Whether another run is writing in a folder."""
    if not (folder / RUN_LOCK).exists():
        return False
    try:
        with FileLock(folder.resolve() / RUN_LOCK, timeout=0, is_singleton=True):
            return False
    except Timeout:
        return True


@dataclass(frozen=True)
class Outputs:
    """The files of one `writer` in a folder.

    A file is replaced only if this writer wrote it, nobody has changed it since, it is none of the `inputs`, and no
    label in it would be lost. Any other file stays, and the new one goes beside it, as `uses-2.xlsx` does.
    """

    folder: Path
    writer: str
    inputs: Collection[Path] = ()

    @contextmanager
    def run(self, about: str) -> Iterator[None]:
        """Lock the folder for a whole run. At its end, set aside what only an earlier run wrote, and say so."""
        with locked(self.folder):
            with self._record() as record:
                earlier = [entry for entry in record.files.values() if entry.writer == self.writer]
                for entry in earlier:
                    entry.current = False
                self._save(record)
            yield
            with self._record() as record:
                if earlier and record.about.get(self.writer) != about:
                    replaced = record.about.get(self.writer, "an earlier run's results")
                    notice(f"In {self.folder}, {about} replaces {replaced}.")
                record.about[self.writer] = about
                for usual, name in self.written().items():  # a notebook's kernel, which wrote some, is not heard
                    self._say_if_beside(usual, name)
                self._set_aside_stale(record)
                self._save(record)

    def check(self, patterns: Iterable[str]) -> None:
        """Refuse, before any work, if a file that fits a pattern is an input or was never this writer's."""
        record = read_record(self.folder)
        found = sorted({path for pattern in patterns for path in self.folder.glob(pattern)})
        theirs = [path for path in found if not self._is_ours(path.relative_to(self.folder).as_posix(), record)]
        if theirs:
            raise StudyError(
                f"The results would overwrite {and_list(list(map(str, theirs)), 1)}, which this command did not write "
                "there or is to read. Move what is in the way, or choose another --out."
            )

    def write(self, usual: str, content: bytes | str, labelled: Sequence[str] = ()) -> Path:
        """Write a file whole or not at all, and return its path. It holds the labels of the uses in `labelled`."""
        content = content.encode() if isinstance(content, str) else content
        checksum = hashlib.sha256(content).hexdigest()
        with self._record() as record:
            name = self._free_name(usual, record, labelled)
            path = self.folder / name
            if path.exists() and record.files[name].sha256 is None and file_digest(path) != checksum:
                self._set_aside(name, record)
            for entry in record.files.values():
                if (entry.writer, entry.usual) == (self.writer, usual):
                    entry.current = False
            record.files[name] = Entry(self.writer, usual, checksum, list(labelled))
            # Both are complete before either counts, so a full disk leaves them in step.
            with replacing(self.folder / RECORD) as new_record, replacing(path) as new_file:
                new_file.write_bytes(content)
                new_record.write_bytes(record.as_json())
        self._say_if_beside(usual, name)
        return path

    def _say_if_beside(self, usual: str, name: str) -> None:
        if name != usual:
            notice(f"{self.folder / usual} is left as it is, since it may hold work of yours. This run's is {name}.")

    def name_for(self, usual: str) -> str:
        """The name that `write` would give a file."""
        return self._free_name(usual, read_record(self.folder))

    def written(self) -> dict[str, str]:
        """The latest run's files, from each one's usual name to the one that it got."""
        files = read_record(self.folder).files
        return {entry.usual: name for name, entry in files.items() if entry.writer == self.writer and entry.current}

    @contextmanager
    def _record(self) -> Iterator[Record]:
        # Locked, since a run's notebooks write side by side.
        with _writable(self.folder), FileLock(self.folder / RECORD_LOCK):
            yield read_record(self.folder)
            (self.folder / LIST_OF_NAMES).unlink(missing_ok=True)

    def _save(self, record: Record) -> None:
        with replacing(self.folder / RECORD) as unfinished:
            unfinished.write_bytes(record.as_json())

    def _is_ours(self, name: str, record: Record, writer: str | None = None) -> bool:
        path, entry = self.folder / name, record.files.get(name)
        if entry is None or entry.writer not in (writer or self.writer, None):
            return False
        return path.is_file() and not path.is_symlink() and path.resolve() not in map(Path.resolve, self.inputs)

    def _is_replaceable(
        self, name: str, record: Record, labelled: Sequence[str] = (), writer: str | None = None
    ) -> bool:
        if not self._is_ours(name, record, writer):
            return False
        entry = record.files[name]
        return entry.sha256 in (None, file_digest(self.folder / name)) and set(entry.labelled) <= set(labelled)

    def _free_name(self, usual: str, record: Record, labelled: Sequence[str] = (), writer: str | None = None) -> str:
        first, numbers, name = PurePosixPath(usual), count(2), usual
        while os.path.lexists(self.folder / name):
            if self._is_replaceable(name, record, labelled, writer):
                break
            name = str(first.with_stem(f"{first.stem}-{next(numbers)}"))
        return name

    def _set_aside(self, name: str, record: Record) -> None:
        entry = record.files.pop(name)
        aside = self._free_name(f"{EARLIER}/{name}", record, writer=EARLIER)
        (self.folder / aside).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder / name, self.folder / aside)
        if entry.sha256:
            record.files[aside] = Entry(EARLIER, aside, entry.sha256)
        else:
            record.files.pop(aside, None)
            notice(
                f"An earlier release kept no checksums in {self.folder}, so changes of yours cannot be told. "
                f"Its files are moved to {self.folder / EARLIER} before they are replaced."
            )

    def _set_aside_stale(self, record: Record) -> None:
        """Left in place, an earlier run's file would pass for this one's."""
        stale = [name for name, entry in record.files.items() if entry.writer == self.writer and not entry.current]
        inside = [name for name in stale if (self.folder / name).resolve().is_relative_to(self.folder.resolve())]
        moved = [name for name in inside if self._is_replaceable(name, record)]
        for name in moved:
            self._set_aside(name, record)
        if moved:
            notice(
                f"This run has no new version of {plural(len(moved), 'file')} of an earlier one, now moved to "
                f"{self.folder / EARLIER}: {and_list(moved)}."
            )
