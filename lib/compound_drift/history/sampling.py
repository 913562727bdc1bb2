"""Which uses are judged, when there are too many."""

import zlib

import pandas as pd

from compound_drift.history.evidence import units

MOST_JUDGED = 500
EARLIEST = 0.05  # this part of a sample is the compound's very first uses, since readers look for those


def turns(uses: pd.DataFrame, width: int, groups: pd.Series | None = None) -> pd.Series:
    """Each use's place in its compound's queue, in which slices take turns, and documents do within a slice.

    Lots are drawn from the ids, so the queue is the same in every run, whatever the other compounds. Any `groups`
    take turns within a slice too, so that a small sample has the few early speeches and the few late novels.
    """
    queue = pd.DataFrame(
        {
            "compound": uses["compound"],
            "slice": uses["year"] // width,
            "group": "" if groups is None else groups,
            "unit": units(uses),
            "lot": [zlib.crc32(use.encode()) for use in uses["use"]],
        }
    ).sort_values("lot", kind="stable")
    for keys in (["unit"], *[["slice", "group"]] * (groups is not None), ["slice"]):
        queue["turn"] = queue.groupby(["compound", *keys]).cumcount()
        queue = queue.sort_values(["turn", "lot"], kind="stable")
    return queue.groupby("compound").cumcount().reindex(uses.index)


def sample(uses: pd.DataFrame, width: int, most: int = MOST_JUDGED) -> pd.Series:
    """Whether each use is among its compound's `most`. Labelled uses come on top, so that they displace none."""
    queue = uses[["compound", "year"]].assign(turn=turns(uses, width))
    earliest = queue.sort_values(["year", "turn"]).groupby("compound").cumcount() < int(EARLIEST * most)
    queue["turn"] = queue["turn"].mask(earliest, -1)
    return (queue.groupby("compound")["turn"].rank(method="first") <= most) | (uses["label"] != "")
