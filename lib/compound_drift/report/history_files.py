"""A history's files, in a folder where the user's own work is never written over."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath

import pandas as pd
import xlsxwriter
from matplotlib.figure import Figure

from compound_drift.base.cache import file_digest, replacing
from compound_drift.base.messages import StudyError, notice
from compound_drift.history.answer import Answer
from compound_drift.history.evidence import LABELS
from compound_drift.report import history_page, history_plots
from compound_drift.report.files import write_csv, write_text
from compound_drift.report.style import drawing

RECORD, FORMAT_VERSION = ".written.json", 1
MOST_TO_LABEL = 20_000  # rows of uses.xlsx, unless more are judged or labelled
LONGEST_CELL = 32_767  # Excel's limit
WIDTHS = {"use": 16, "compound": 16, "year": 6, "before": 55, "match": 16, "after": 55, "label": 11, "document": 30}


class Folder:
    """It records what it writes, and replaces a file only if that is as it was written and no label would be lost.

    Any other file stays, and the new one goes beside it as `uses-2.xlsx`.
    """

    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        self.path, self.inputs = path, {file.resolve() for file in inputs}
        self.names: dict[str, str] = {}  # from the usual name to the one given
        try:
            record = json.loads((path / RECORD).read_bytes())
            self.record = dict(record["files"]) if record["format_version"] == FORMAT_VERSION else {}
        except (OSError, ValueError, KeyError, TypeError):
            self.record = {}

    def is_replaceable(self, name: str, labelled: Collection[str] = ()) -> bool:
        path, entry = self.path / name, self.record.get(name)
        if not entry or path.is_symlink() or not path.is_file() or path.resolve() in self.inputs:
            return False
        return file_digest(path) == entry["sha256"] and set(entry["labelled"]) <= set(labelled)

    def write(self, usual: str, writer: Callable[[Path], object], labelled: Sequence[str] = ()) -> Path:
        """`writer` fills the file, which will hold the labels of the uses in `labelled`."""
        first = PurePosixPath(usual)
        for number in count(1):
            name = str(first.with_stem(f"{first.stem}-{number}")) if number > 1 else usual
            path = self.path / name
            if not (path.exists() or path.is_symlink()) or self.is_replaceable(name, labelled):
                break
        if name != usual:
            advice = " To use labels in it, pass it with --labels." * (first.stem == "uses" and not self.inputs)
            notice(
                f"{self.path / usual} is left as it is, since it holds labels or other work of yours. "
                f"This run's is {name}.{advice}"
            )
        with replacing(path) as unfinished:
            writer(unfinished)
        self.names[usual], self.record[name] = name, {"sha256": file_digest(path), "labelled": list(labelled)}
        self._save_record()
        return path

    def remove_stale(self) -> None:
        """An earlier run's file that this one did not write again would pass for this one's."""
        for name in set(self.record) - set(self.names.values()):
            if self.is_replaceable(name) and self.path.resolve() in (self.path / name).resolve().parents:
                (self.path / name).unlink()
                del self.record[name]
        self._save_record()

    def _save_record(self) -> None:
        write_text(self.path / RECORD, json.dumps({"format_version": FORMAT_VERSION, "files": self.record}))


@contextmanager
def writing_in(out: Path) -> Iterator[None]:
    """Make a folder for results, and say so plainly if that or writing in it is not allowed."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise StudyError(f"Cannot write in {out}: {error.strerror} ({error.filename}).") from error


def write_workbook(uses: pd.DataFrame, path: Path) -> None:
    """The sheet to label in, with a menu of the labels. Every text is stored as text."""
    plain = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(path, plain) as book:
        sheet, columns = book.add_worksheet("uses"), list(uses)
        looks: dict[str, dict] = {
            "before": {"text_wrap": True, "align": "right"},
            "match": {"bold": True, "align": "center"},
            "after": {"text_wrap": True},
            "label": {"bg_color": "#FFF6D9"},
            "figurative": {"num_format": "0.00"},
            "other": {"num_format": "0.00"},
        }
        for i, name in enumerate(columns):
            sheet.set_column(i, i, WIDTHS.get(name, 10), book.add_format({"valign": "top"} | looks.get(name, {})))
            sheet.write_string(0, i, name, book.add_format({"bold": True, "bottom": 1}))
        for row, cells in enumerate(uses.itertuples(index=False, name=None), 1):
            for i, cell in enumerate(cells):
                if isinstance(cell, str) and cell:
                    sheet.write_string(row, i, cell[-LONGEST_CELL:] if columns[i] == "before" else cell[:LONGEST_CELL])
                elif cell != "" and pd.notna(cell):
                    sheet.write_number(row, i, cell)
        label = columns.index("label")
        sheet.data_validation(1, label, max(len(uses), 1), label, {"validate": "list", "source": list(LABELS)})
        sheet.autofilter(0, 0, len(uses), len(columns) - 1)
        sheet.freeze_panes(1, 0)


def _write_sheets(folder: Folder, uses: pd.DataFrame) -> None:
    uses = uses.round({"figurative": 4, "other": 4})
    labelled = uses["use"][uses["label"] != ""].tolist()
    folder.write("uses.csv", partial(write_csv, uses), labelled)
    needed = uses["other"].notna()
    to_label = uses[needed | ((~needed).cumsum() <= MOST_TO_LABEL - needed.sum())]
    if len(to_label) < len(uses):
        notice(f"uses.xlsx has the {len(to_label):,} uses most worth labelling; uses.csv has all {len(uses):,}.")
    folder.write("uses.xlsx", partial(write_workbook, to_label), labelled)


def _write_plot(folder: Folder, figure: Figure, stem: str) -> bytes:
    with drawing():
        image = folder.write(f"{stem}.png", partial(figure.savefig, dpi=150))
        folder.write(f"{stem}.pdf", partial(figure.savefig, metadata={"CreationDate": None}))
    return image.read_bytes()


def _file_stems(compounds: Sequence[str]) -> Iterator[str]:
    taken: set[str] = set()
    for compound in compounds:
        stem = re.sub(r"\W+", "_", compound.lower())[:50].strip("_") or "compound"
        while stem in taken:
            stem += "_"
        taken.add(stem)
        yield stem


def write_history(answer: Answer, out: Path, title: str, told: Sequence[str], inputs: Collection[Path] = ()) -> Path:
    """Write the tables, and the plots and the page about the compounds in `told`. Returns the page's path."""
    folder = Folder(out, inputs)
    with writing_in(out):
        folder.write("verdicts.csv", partial(write_csv, answer.verdicts))
        folder.write("shares.csv", partial(write_csv, answer.shares))
        if answer.by:
            folder.write("groups.csv", partial(write_csv, answer.groups))
        _write_sheets(folder, answer.uses[answer.uses["compound"].isin(told)])
        listed = answer.verdicts[answer.verdicts["compound"].isin(told)]
        overview = _write_plot(folder, history_plots.overview(listed, answer.shares), "overview") if told else None
        images = {
            compound: _write_plot(folder, history_page.compound_figure(answer, compound), f"plots/{stem}")
            for compound, stem in zip(told, _file_stems(told), strict=True)
        }
        text = history_page.page(answer, title, overview, images, folder.names)
        page = folder.write("index.html", partial(write_text, text=text))
        folder.remove_stale()
    return page
