"""Which uses are independent evidence: a work is one author's documents, one book's chapters, or a passage's copies."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from compound_drift.base.sheets import column_name
from compound_drift.meaning.evidence import units
from compound_drift.meaning.groups import field_table

AUTHOR_FIELD = re.compile(r"(dc_)?(authors?|writer|creator|speaker|byline|autor(in)?|verfasser(in)?)(_?(name|id))?")
TITLE_FIELD = re.compile(r"(dc_)?(title|titel|book|novel|work|werk|buch)(_?(title|name|id))?")
NOBODY = re.compile(r"|anon(ymous|ym)?|unknown( author)?|unbekannt|various|staff|unsigned|none|null|nan|n a|na|n n")
CHAPTER = re.compile(r"(?<![a-z])(chapter|chap|ch|kapitel|kap|part|pt|section|volume|vol|page)[\W_]*(\d+|[ivxlc]+\b).*")
LONGEST_SERIAL = 5  # years; a title that lasts longer is a periodical's

# Passages are compared by the pairs of neighbouring words, of so many words on each side of the compound.
REACH, SHORTEST_PASSAGE = 15, 10
COPIED = 0.6  # the part of the shorter passage's pairs that a copy shares, which leaves room for bad OCR


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _word_pairs(left: str, before: str, after: str, right: str) -> set[tuple[str, str]]:
    """Of a use's sentence. A short one could be said twice, so its neighbours have to agree too."""
    earlier, later = _words(before[-300:]), _words(after[:300])
    if len(earlier) + len(later) < SHORTEST_PASSAGE:
        earlier, later = _words(left) + earlier, later + _words(right)
    return set(pairwise([*earlier[-REACH:], "", *later[:REACH]]))


def copies(uses: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the pairs of one compound's uses that stand in the same passage, or nearly."""
    passages = [
        _word_pairs(*texts) for texts in uses.reindex(columns=["left", "before", "after", "right"]).fillna("").values
    ]
    numbers: dict[tuple[str, str], int] = {}
    columns = [numbers.setdefault(pair, len(numbers)) for passage in passages for pair in passage]
    sizes = np.array(list(map(len, passages)))
    table = sparse.csr_array((np.ones(len(columns)), columns, np.r_[0, sizes.cumsum()]), (len(uses), len(numbers)))
    shared = sparse.triu(table @ table.T, 1)
    pairs = np.sort([sizes[shared.row], sizes[shared.col]], axis=0)
    is_copy = (shared.data >= COPIED * np.maximum(pairs[0], SHORTEST_PASSAGE)) | (shared.data == pairs[1])
    return shared.row[is_copy], shared.col[is_copy]


def _if_brief(names: pd.Series, years: pd.Series, longest: int) -> pd.Series:
    """A name that spans more years is no single work's, and is left out."""
    spans = years.groupby(names).transform("max") - years.groupby(names).transform("min")
    return names.where(spans <= longest, "")


def _books(documents: pd.Series, years: pd.Series) -> list[pd.Series]:
    """What documents' names have in common if they are chapters: `emma/chapter 3.txt`, or `emma_03.txt`."""
    names = documents.astype(str).str.casefold().str.replace(r"\.(txt|xml|md|html?|docx)(\.\w+)?$", "", regex=True)
    without_chapter = names.map(lambda name: CHAPTER.sub("", name))
    by_chapter = (years.astype(str) + " " + without_chapter).where(without_chapter != names, "")
    # `letter_12` and `letter_13` may be of one year by chance, but then there are letters of other years.
    stems = [re.sub(r"\d+$", "", name).replace(str(year), "") for name, year in zip(names, years, strict=True)]
    by_number = pd.Series([stem if re.search(r"[^\W\d_]", stem) else "" for stem in stems], names.index)
    return [by_chapter, _if_brief(by_number.mask(names.str.contains(r", (?:line|row) \d+$"), ""), years, 0)]


def _by_fields(uses: pd.DataFrame, varied: frozenset[str]) -> list[pd.Series]:
    names = []
    for field, values in field_table(uses["fields"]).items():
        if field in varied and AUTHOR_FIELD.fullmatch(column_name(field)):
            plain = values.map(lambda name: " ".join(_words(name)))
            # "Eliot, George" is George Eliot.
            names.append(plain.map(lambda name: "" if NOBODY.fullmatch(name) else " ".join(sorted(name.split()))))
        elif TITLE_FIELD.fullmatch(column_name(field)):
            plain = values.map(lambda title: " ".join(_words(CHAPTER.sub("", title.casefold()))))
            names.append(_if_brief(plain, uses["year"], LONGEST_SERIAL))
    return names


def varied_fields(fields: pd.Series) -> frozenset[str]:
    """Those with several values in a corpus. Where one author wrote everything, the question is about that author."""
    table = field_table(fields.drop_duplicates())
    return frozenset(name for name, values in table.items() if values.str.casefold().str.strip().nunique() > 1)


def works(uses: pd.DataFrame, varied: frozenset[str]) -> np.ndarray:
    """For each of one compound's uses, the number of its work. `varied` is from `varied_fields`.

    >>> uses = pd.DataFrame({"document": ["emma ch 1", "emma ch 2", "letter"], "after": ["was", "is", "will be"]})
    >>> works(uses.assign(year=1815, fields="{}"), frozenset()).tolist()
    [0, 0, 1]
    """
    links = [copies(uses)]
    for names in [units(uses), *_books(uses["document"], uses["year"]), *_by_fields(uses, varied)]:
        _, firsts, inverse = np.unique(names.to_numpy(str), return_index=True, return_inverse=True)
        named = np.flatnonzero(names != "")
        links.append((named, firsts[inverse][named]))
    starts, ends = np.concatenate(links, axis=1)
    graph = sparse.coo_array((np.ones(len(starts)), (starts, ends)), (len(uses), len(uses)))
    return connected_components(graph, directed=False)[1]
