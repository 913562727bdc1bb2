"""The record of the files that were written in a folder of results, in each of its stored formats."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path

from compound_drift.base.cache import file_digest
from compound_drift.base.messages import StudyError

RECORD, FORMAT_VERSION = ".written.json", 2
# Studies and `origins` once kept a list of bare names, and before that only the `files` of provenance.json.
LIST_OF_NAMES = ".written-by-compound-drift"
NOT_IN_PROVENANCE = ["provenance.json", "features.parquet", "notebooks/0?_*.ipynb", "report/0?_*.html"]
NOT_IN_PROVENANCE += ["report/index.html"]


@dataclass
class Entry:
    """What is known of one written file."""

    writer: str | None  # such as study, history, atlas or origins; None if an earlier format did not say
    usual: str  # the name that it has unless a user's file is in the way
    sha256: str | None = None  # None if an earlier format did not say
    labelled: list[str] = field(default_factory=list)  # the uses whose labels it holds
    current: bool = True  # whether it is of its writer's latest run


@dataclass
class Record:
    """The files by their names in the folder, and what each writer's latest finished run was about."""

    files: dict[str, Entry]
    about: dict[str, str] = field(default_factory=dict)

    def as_json(self) -> bytes:
        return json.dumps({"format_version": FORMAT_VERSION} | asdict(self)).encode()


def read_record(folder: Path) -> Record:
    """A folder's record. A damaged one is empty, which leaves every file there to its user."""
    try:
        stored = json.loads((folder / RECORD).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise StudyError(f"{folder} was written by a later release; upgrade compound-drift.")
        if stored["format_version"] == FORMAT_VERSION:
            return Record({name: Entry(**entry) for name, entry in stored["files"].items()}, stored["about"])
        writer = "atlas" if "too_rare.csv" in stored["files"] else "history"
        checked = {name: Entry(writer, name, **entry) for name, entry in stored["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        checked = {}
    return Record(_without_checksums(folder) | checked)


def edited_files(folder: Path, usual: Collection[str]) -> list[str]:
    """The written files of some usual names that have been changed since."""
    entries = {
        name: entry for name, entry in read_record(folder).files.items() if entry.usual in usual and entry.sha256
    }
    return [
        name for name in entries if (folder / name).is_file() and file_digest(folder / name) != entries[name].sha256
    ]


def _without_checksums(folder: Path) -> dict[str, Entry]:
    listing = folder / LIST_OF_NAMES
    names = listing.read_text(encoding="utf-8").splitlines() if listing.is_file() else []
    writers: dict[str, str | None] = dict.fromkeys(names)
    if "origins.png" in names:
        writers |= {name: "origins" for name in names if not name.endswith(".parquet")}
    try:
        of_study = list(json.loads((folder / "provenance.json").read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        pass
    else:
        unlisted = [path.relative_to(folder).as_posix() for name in NOT_IN_PROVENANCE for path in folder.glob(name)]
        if "provenance.json" in names:  # then the list is complete
            unlisted = [name for name in unlisted if name in writers]
        writers |= dict.fromkeys(map(str, of_study + unlisted), "study")
    return {name: Entry(writer, name) for name, writer in writers.items() if (folder / name).is_file()}
