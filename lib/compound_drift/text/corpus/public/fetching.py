"""Files of a git repository at a fixed commit, from GitHub or from a mirror. Nothing is checked out."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from more_itertools import chunked

from compound_drift.base.messages import StudyError
from compound_drift.text.corpus.public.catalogue import Repository

GITHUB = "https://github.com"
SILENT_SECONDS = 60
FILES_AT_ONCE = 64
# A hook that runs the command has set these for its own repository.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


class Unavailable(StudyError):
    """A repository, its commit or one of its files is not where it was sought."""


@dataclass(frozen=True)
class Snapshot:
    """The wanted files of a commit: git's name for each path's content."""

    git_folder: Path
    blobs: dict[str, str]

    def files(self, pattern: str = ".*") -> Iterator[tuple[str, bytes]]:
        """Path and content, in the order of the paths."""
        paths = sorted(path for path in self.blobs if re.fullmatch(pattern, path))
        for some in chunked(paths, FILES_AT_ONCE):
            output, end = _git(self.git_folder, "cat-file", "--batch", lines=[self.blobs[path] for path in some]), 0
            for path in some:
                start = output.index(b"\n", end) + 1
                size = output[end:start].split()[-1]
                if not size.isdigit():
                    raise Unavailable(f"the copy lacks the file {path}")
                end = start + int(size) + 1
                yield path, output[start : end - 1]


def address_of(repository: Repository, mirror: str | None) -> str | Path:
    """A URL, or a folder on this machine. `mirror` is what precedes owner/name, or has {owner} and {name} in it."""
    owner, name = repository.name.split("/")
    pattern = mirror or GITHUB
    if "{name}" not in pattern:
        pattern += "{owner}/{name}" if pattern.endswith(("/", ":")) else "/{owner}/{name}"
    address = pattern.replace("{owner}", owner).replace("{name}", name)
    if address.startswith("file://"):
        return Path(url2pathname(urlsplit(address).path))
    # As for git, a colon before the first slash marks a scheme or a host.
    return address if re.match(r"[^/\\]{2,}:", address) else Path(address).expanduser().absolute()


def shown(text: str | Path) -> str:
    """Without the password or token that an address may hold."""
    return re.sub(r"(?<=://)[^/\s]*@", "", str(text))


def snapshot_of(repository: Repository, wanted: str, address: str | Path, download: Path) -> Snapshot:
    """The files whose paths match `wanted`. A folder is read in place, and a URL is fetched into `download`."""
    if isinstance(address, Path):
        git_folder = _git_folder(address)
    else:
        git_folder = download
        if not download.exists():
            _fetch(repository.commit, wanted, address, download)
    return Snapshot(git_folder, _blobs(git_folder, repository.commit, wanted))


def _git_folder(folder: Path) -> Path:
    for place in (folder / ".git", folder, folder.with_name(f"{folder.name}.git")):
        if (place / "HEAD").is_file() or (place.name == ".git" and place.is_file()):
            return place
    raise Unavailable("that folder is no git repository" if folder.exists() else "there is no such folder")


def _blobs(git_folder: Path, commit: str, wanted: str) -> dict[str, str]:
    try:
        listing = _git(git_folder, "ls-tree", "-r", "-z", commit).decode(errors="replace")
    except Unavailable as error:
        raise Unavailable(f"the copy lacks the commit {commit[:7]} ({error})") from error
    entries = re.findall(r"\d+ blob (\w+)\t([^\0]*)\0", listing)
    return {path: blob for blob, path in entries if re.fullmatch(wanted, path)}


def _fetch(commit: str, wanted: str, url: str, download: Path) -> None:
    partial = download.with_name(f"{download.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        _git(partial, "init", "--quiet", "--bare")
        _git(partial, "config", "--", "remote.origin.url", url)
        fetch = ("fetch", "--quiet", "--no-tags")
        try:
            # The list of files first, and then the wanted ones alone, as a partial clone does it.
            _git(partial, *fetch, "--depth=1", "--filter=blob:none", "origin", commit)
            objects = _git(partial, "rev-list", "--objects", "--missing=print", commit).decode(errors="replace")
            absent = set(re.findall(r"(?m)^\?(\w+)", objects)) & set(_blobs(partial, commit, wanted).values())
            if absent:
                unasked = ("-c", "fetch.negotiationAlgorithm=noop")
                _git(partial, *unasked, *fetch, "--filter=blob:none", "--stdin", "origin", lines=sorted(absent))
        except Unavailable:
            # A plain web server, or an old git, gives whole branches only.
            shutil.rmtree(partial)
            _git(partial, "clone", "--quiet", "--bare", "--", url, str(partial))
        _blobs(partial, commit, wanted)
        partial.rename(download)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _git(git_folder: Path, *arguments: str, lines: Sequence[str] = ()) -> bytes:
    environment = {key: value for key, value in os.environ.items() if key not in _OF_ANOTHER_REPOSITORY}
    # GitHub answers for a repository that is gone by asking for a password.
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
    patience = ["-c", "http.lowSpeedLimit=1", "-c", f"http.lowSpeedTime={SILENT_SECONDS}", "-c", "gc.auto=0"]
    command = ["git", f"--git-dir={git_folder}", *patience, *arguments]
    try:
        done = subprocess.run(
            command, input="".join(f"{line}\n" for line in lines).encode(), capture_output=True, env=environment
        )
    except FileNotFoundError as error:
        raise StudyError("The public corpus is fetched with git, which is not installed. Install it first.") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        if "No space left" in said:
            raise StudyError(f"{git_folder}: no room left on the disk. Free some, and run the command again.")
        causes = re.findall(r"(?m)^(?:fatal|error|ssh): (.*)", said) or [" ".join(said.split()) or "it was stopped"]
        raise Unavailable(f"git says: {shown(causes[0].strip().rstrip('.'))}")
    return done.stdout
