"""A compound's occurrences as dated sentences, and what a transformer made of each."""

import numpy as np
import pandas as pd

COLUMNS = ["kind", "year", "document", "before", "match", "after", "literalness"]
SHOWN = 3
LONGEST_SIDE = 250  # characters


def sentences(uses: pd.DataFrame, cosines: pd.DataFrame | None = None) -> pd.DataFrame:
    """Of a compound's uses, the earliest and, given `use_cosines`, those whose constituents fit best and worst."""
    shown = [uses.head(SHOWN).assign(kind="earliest", literalness=np.nan)]
    if cosines is not None:
        scores = cosines.rename(columns={"cont-COMB": "literalness"}).dropna(subset="literalness")
        ranked = uses.merge(scores, on=["compound", "slice", "position"]).sort_values("literalness", kind="stable")
        each = min(SHOWN, len(ranked) // 2)
        shown += [ranked[::-1].head(each).assign(kind="most literal"), ranked.head(each).assign(kind="least literal")]
    quoted = pd.concat(shown, ignore_index=True)[COLUMNS]
    return quoted.assign(
        before=[t if len(t) <= LONGEST_SIDE else "… " + t[-LONGEST_SIDE:].split(" ", 1)[-1] for t in quoted["before"]],
        after=[t if len(t) <= LONGEST_SIDE else t[:LONGEST_SIDE].rsplit(" ", 1)[0] + " …" for t in quoted["after"]],
    )
