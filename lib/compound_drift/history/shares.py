"""The share of figurative uses and the frequency, slice by slice."""

import numpy as np
import pandas as pd

from compound_drift.history.evidence import Errors, counted, interval

COLUMNS = ["compound", "slice", "slice_end", "group", "uses", "per_million", "share", "low", "high"]
COLUMNS += ["counted", "documents"]
# The longest span of years that gets each width. Linguists think in decades, so those get the widest range.
WIDTHS = {15: 1, 25: 2, 50: 5, 300: 10, 600: 20, 1500: 50}


def slice_width(years: pd.Series) -> int:
    """The years in a slice, for a corpus with text of these years."""
    span = years.max() - years.min() + 1
    return next((width for longest, width in WIDTHS.items() if span <= longest), 100)


def shares(uses: pd.DataFrame, words: pd.DataFrame, compounds: list[str], errors: Errors) -> pd.DataFrame:
    """A row for each compound and slice that has text; if there is a `group` column, for each group with uses too.

    `uses` counts every match, as `count` does. `share` is of the `counted` ones: judged, and not names.
    """
    width = slice_width(words["year"])
    uses, words = (frame.assign(slice=frame["year"] // width * width) for frame in (uses, words))
    every = pd.MultiIndex.from_product(
        [compounds, [""], sorted(words["slice"].unique())], names=["compound", "group", "slice"]
    )
    parts = [_tally(uses.assign(group=""), words.assign(group=""), errors, every)]
    if "group" in uses:
        parts.append(_tally(uses, words, errors))
    table = pd.concat(parts, ignore_index=True)
    table = table.iloc[np.argsort(pd.Index(compounds).get_indexer(table["compound"]), kind="stable")]
    return table.assign(slice_end=table["slice"] + width - 1)[COLUMNS].reset_index(drop=True)


def _tally(uses: pd.DataFrame, words: pd.DataFrame, errors: Errors, rows: pd.Index | None = None) -> pd.DataFrame:
    keys = ["compound", "group", "slice"]
    kept = counted(uses)
    # If a document's uses all go together, n uses are worth n² / Σ(a document's uses)² independent ones.
    kept = kept.assign(fellows=kept.groupby([*keys, "unit"])["score"].transform("size"))
    found = kept.groupby(keys).agg(
        counted=("score", "size"),
        documents=("unit", "nunique"),
        share=("score", "mean"),
        labelled=("labelled", "mean"),
        fellows=("fellows", "mean"),
    )
    share, size, labelled = (
        column.to_numpy(float) for column in (found["share"], found["counted"] / found["fellows"], found["labelled"])
    )
    found["low"], found["high"] = interval(share, size, labelled, errors)
    matches = uses.groupby(keys).size().rename("uses")
    rows = matches.index if rows is None else rows
    table = found.reindex(rows).assign(uses=matches.reindex(rows)).reset_index()
    counts = ["uses", "counted", "documents"]
    table[counts] = table[counts].fillna(0).astype(int)
    running = words.groupby(keys[1:])["words"].sum().reindex(rows.droplevel("compound")).to_numpy(float)
    return table.assign(per_million=1e6 * table["uses"] / np.where(running > 0, running, np.nan))
