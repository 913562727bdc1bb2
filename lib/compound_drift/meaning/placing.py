"""Setting the user's labels beside the uses, so that none is lost or lands on another sentence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import NamedTuple

import pandas as pd
from sklearn.metrics import cohen_kappa_score

from compound_drift.base.messages import StudyError, notice
from compound_drift.base.sheets import column_name
from compound_drift.base.wording import and_list, plural
from compound_drift.meaning.labels import Labels, Row

TEXT = ["compound", "before", "match", "after"]
OURS = {"use", "label", *TEXT}
_ROUND = re.compile(r"(-\d+)?\.\w+$")
LETTERS = 120  # on each side of the compound, by which a sentence is known again


class Placed(NamedTuple):
    """What the labels come to."""

    label: pd.Series  # for each use, or ""
    stale: pd.DataFrame  # the labelled rows that fit no use, as they were given
    cells: pd.DataFrame  # by id, all that the tables say of a use, the user's own columns included
    disputed: pd.DataFrame  # the uses on which tables disagree, with each one's label
    agreement: tuple[str, ...]  # a sentence for each two tables that label the same uses


def _letters(before: str, after: str) -> str:
    """What survives a spreadsheet and any encoding."""
    earlier, later = (re.sub(r"[^a-z0-9]", "", text.lower()) for text in (before, after))
    return f"{earlier[-LETTERS:]}|{later[:LETTERS]}"


def _with_true_ids(rows: Sequence[Row], uses: pd.DataFrame) -> Iterator[tuple[str | None, Row]]:
    """Each row's use, or None. The labeller read the sentence, so where it and the id part, the sentence decides."""
    ids = uses["use"].str.lower()
    named = uses.loc[ids.isin({row.use for row in rows}), ["use", "before", "after"]]
    texts = {use.lower(): _letters(before, after) for use, before, after in named.to_numpy()}
    astray = []
    for row in rows:
        text = _letters(row.cells.get("before", ""), row.cells.get("after", ""))
        has_text = {"before", "after"} <= row.cells.keys() and text != "|"
        if has_text and text != texts.get(row.use):
            astray.append((row, text))
        else:
            yield row.use if row.use in texts else None, row
    by_text = defaultdict(list)
    for use, before, after in zip(ids, uses["before"], uses["after"], strict=True) if astray else ():
        by_text[_letters(before, after)].append(use)
    moved, taken = [], Counter[tuple[str, str]]()
    for row, text in astray:
        if copies := sorted(by_text.get(text, ()), key=lambda use: use not in texts):
            moved += [row.place] if row.label and row.use else []
            yield copies[taken[row.table, text] % len(copies)], row
            taken[row.table, text] += 1
        else:
            is_mended = SequenceMatcher(None, text, texts.get(row.use, ""), autojunk=False).ratio() > 0.8
            yield row.use if is_mended else None, row
    if moved:
        notice(
            f"In {plural(len(moved), 'labelled row')} the id is not that of the sentence, first in {moved[0]}. "
            "Was one column sorted alone? Each label is given to the sentence beside it."
        )


def _opinions(rows: Sequence[Row]) -> dict[str, str]:
    """Each table's label for one use, less those that a later round corrected or only carried along."""
    firsts: dict[str, Row] = {}
    for row in (row for row in rows if row.label):
        if (first := firsts.setdefault(row.table, row)).label != row.label:
            raise StudyError(f"{row.place}: {row.use} is {row.label} here, but {first.label} in {first.place}.")
    corrections = [row for row in rows if row.earlier not in ("", row.label)]
    fresh = {row.table: row.label for row in firsts.values() if row.label != row.earlier}
    # What `uses-2.xlsx` only carries along is overruled if `uses.xlsx` has been changed since.
    unchanged = [row for row in firsts.values() if _ROUND.sub("", row.table) not in [_ROUND.sub("", t) for t in fresh]]
    carried = {row.label: row.table for row in unchanged if row.label not in fresh.values()}
    given = fresh | {table: label for label, table in carried.items()}
    standing = {table: label for table, label in given.items() if label not in {row.earlier for row in corrections}}
    return standing or {row.table: row.label for row in corrections[-1:] if row.label}


def _majority(opinions: dict[str, str]) -> str:
    (label, count), *others = Counter(opinions.values()).most_common() or [("", 0)]
    return "" if others and others[0][1] == count else label


def _agreement(opinions: pd.DataFrame) -> Iterator[str]:
    for one, other in combinations(opinions, 2):
        both = opinions[[one, other]].dropna()
        if len(both):
            is_defined = both.stack().nunique() > 1
            kappa = f"{cohen_kappa_score(both[one], both[other]):.2f}" if is_defined else "undefined for one kind"
            same = (both[one] == both[other]).sum()
            yield f"{one} and {other} agree on {same:,} of {plural(len(both), 'use')}; Cohen's kappa is {kappa}."


def _stale(rows: Sequence[Row], compounds: Sequence[str]) -> pd.DataFrame:
    """A sheet may hold more compounds than are asked for, if it says which they are."""
    asked = {"", *(column_name(name).replace("_", "") for name in compounds)}
    is_asked = [column_name(row.cells.get("compound", "")).replace("_", "") in asked for row in rows]
    if others := sorted({row.cells["compound"] for row, wanted in zip(rows, is_asked, strict=True) if not wanted}):
        notice(f"The labels of compounds that were not asked for are not used: {', '.join(others)}.")
    stale = {row.use or row.place: row for row, wanted in zip(rows, is_asked, strict=True) if wanted}
    if stale:
        names = and_list([f"{row.use[:40]!r} ({row.place})" for row in stale.values()], 10)
        notice(
            f"No use in this corpus fits {plural(len(stale), 'label')}: {names}. An id changes if its document does. "
            "They are not used, and are kept at the end of the new sheet."
        )
    return pd.DataFrame([row.cells | {"use": row.use, "label": row.label} for row in stale.values()])


def place(labels: Labels, uses: pd.DataFrame, compounds: Sequence[str]) -> Placed:
    """Two tables are two labellers. Where they disagree, a use has the majority's label, or none."""
    by_use: dict[str | None, list[Row]] = defaultdict(list)
    for use, row in _with_true_ids(labels.rows, uses) if labels.rows else ():
        by_use[use].append(row)
    stale = _stale([row for row in by_use.pop(None, ()) if row.label], compounds)
    order = {table: number for number, table in enumerate(dict.fromkeys(row.table for row in labels.rows))}
    for rows in by_use.values():
        rows.sort(key=lambda row: order[row.table])
    cells = {
        use: {name: cell for row in rows for name, cell in row.cells.items() if cell} for use, rows in by_use.items()
    }
    opinions = {use: found for use, rows in by_use.items() if (found := _opinions(rows))}
    ids = uses["use"].str.lower()
    label = ids.map({use: _majority(found) for use, found in opinions.items()}).fillna("").astype(str)
    table = pd.DataFrame(list(opinions.values()), list(opinions), list(order))
    disputes = table[table.nunique(axis=1) > 1].dropna(axis=1, how="all").add_prefix("label in ")
    disputed = uses.loc[ids.isin(disputes.index), ["use", *TEXT]].assign(label="").join(disputes, on="use")
    titles = {column_name(title): title for title in labels.titles if column_name(title)}
    said = pd.DataFrame(list(cells.values()), list(cells), list(titles)).rename(columns=titles)
    return Placed(
        label,
        stale.rename(columns={name: titles[name] for name in titles.keys() - OURS}),
        said,
        disputed,
        (*_agreement(table),),
    )
