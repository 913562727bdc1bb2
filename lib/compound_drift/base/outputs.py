"""A folder of results, in which only what an earlier run wrote is written over or removed."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from compound_drift.base.messages import StudyError

LEDGER = ".written-by-compound-drift"
# A run from before the ledger names its tables and plots in its provenance, but not these.
UNLISTED = ("provenance.json", "features.parquet", "notebooks/0?_*.ipynb", "report/0?_*.html", "report/index.html")


@dataclass(frozen=True)
class Outputs:
    folder: Path

    def provenance(self) -> dict:
        """An earlier run's, or else an empty one."""
        try:
            found = json.loads((self.folder / "provenance.json").read_text(encoding="utf-8"))
            return found if isinstance(found["files"], list) else {}
        except (OSError, ValueError, TypeError, KeyError):
            return {}

    def written(self) -> set[Path]:
        """The files that are the project's to replace."""
        ledger, provenance = self.folder / LEDGER, self.provenance()
        names = ledger.read_text(encoding="utf-8").splitlines() if ledger.exists() else []
        found = {self.folder / name for name in names + provenance.get("files", [])}
        if provenance and "provenance.json" not in names:
            found |= {path for pattern in (*UNLISTED, "traces/*.html") for path in self.folder.glob(pattern)}
        return found

    def check(self, patterns: Iterable[str], inputs: Iterable[Path | None] = ()) -> None:
        """Refuse if a file that fits a pattern is somebody else's, or is one of the `inputs`."""
        ours = self.written() - set(inputs)
        if theirs := sorted({path for pattern in patterns for path in self.folder.glob(pattern)} - ours):
            raise StudyError(
                f"The results would overwrite {theirs[0]}, which is an input or was not written by an earlier run"
                f"{f' (and {len(theirs) - 1} more such files)' * (len(theirs) > 1)}. Move it, or choose another --out."
            )

    def claim(self, name: str) -> Path:
        """The path at which to write a result, noted first so that an interrupted run can go on."""
        self.check([name])
        self._note(self.written() | {self.folder / name})
        return self.folder / name

    def _note(self, paths: set[Path]) -> None:
        # Appended, since several notebooks write at once.
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / LEDGER).open("a+", encoding="utf-8") as ledger:
                ledger.seek(0)
                names = {path.relative_to(self.folder).as_posix() for path in paths} - set(ledger.read().splitlines())
                ledger.write("".join(f"{name}\n" for name in sorted(names)))
        except OSError as error:
            raise StudyError(f"--out {self.folder}: cannot write there ({error.strerror}).") from error

    def forget_absent(self) -> None:
        """A name is the project's only while its file is there. This also proves that the folder can be written."""
        present = {path for path in self.written() if path.exists()}
        self._note(set())
        (self.folder / LEDGER).write_text("")
        self._note(present)
