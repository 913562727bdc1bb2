"""A compound's verdict, as a row of figures and as a sentence."""

from types import SimpleNamespace
from typing import Any

import pandas as pd

from compound_drift.base.wording import plural
from compound_drift.meaning import groups
from compound_drift.meaning.change import LEVEL, NO_CHANGE, TURNED, Change, find_change
from compound_drift.meaning.evidence import counted, documents, is_other
from compound_drift.meaning.judge.protocol import ErrorRates

YEARS = ["year", "year_low", "year_high"]
COLUMNS = ["compound", "uses", "verdict", *YEARS, "share_before", "share_after", "uses_before", "uses_after"]
COLUMNS += ["share", "throughout", "judged", "labelled", "other", "counted", "documents", "first_year", "last_year"]
COLUMNS += ["first_share", "p", "document_share", "document_share_before", "document_share_after"]
WITHIN_COLUMNS = ["within_groups", "within_change", "within_low", "within_high"]
# Without a change, the highest share that gets each name.
THROUGHOUT = {0.1: "literal", 0.3: "mostly literal", 0.7: "mixed", 0.9: "mostly figurative", 1.0: "figurative"}
LOPSIDED = 0.15  # a share of uses this far from the share by document is worth a remark


def verdict_row(uses: pd.DataFrame, errors: ErrorRates, change: Change | None = None) -> dict[str, Any]:
    """The figures for one compound's uses. `change` is found here unless it is given."""
    scored = counted(uses)
    by_document = documents(scored)
    change = change or find_change(by_document, errors)
    row = {
        "uses": len(uses),
        "verdict": change.verdict,
        "share": scored["score"].mean(),
        "document_share": by_document["score"].mean(),
        "judged": (uses["figurative"].notna() | is_other(uses)).sum(),
        "labelled": (uses["label"] != "").sum(),
        "other": is_other(uses).sum(),
        "counted": len(scored),
        "documents": len(by_document),
        "first_year": (scored if len(scored) else uses)["year"].min(),
        "last_year": (scored if len(scored) else uses)["year"].max(),
        "p": change.p,
        "document_share_before": change.before,
        "document_share_after": change.after,
    }
    if change.verdict == NO_CHANGE:
        share = row["document_share" if abs(row["document_share"] - row["share"]) > LOPSIDED else "share"]
        row["throughout"] = next(name for most, name in THROUGHOUT.items() if share <= most)
        row["first_share"] = scored["score"][scored["year"] == row["first_year"]].mean()
    if change.verdict in TURNED:
        row |= {name: getattr(change, name) for name in YEARS}
        for side, rows in (("before", scored["year"] < change.year), ("after", scored["year"] >= change.year)):
            row |= {f"share_{side}": scored["score"][rows].mean(), f"uses_{side}": rows.sum()}
        if "group" in uses:
            row |= zip(WITHIN_COLUMNS, groups.within_groups(documents(scored, "group"), change), strict=True)
    return row


def verdict_table(rows: list[dict[str, Any]], more: list[str]) -> pd.DataFrame:
    """Rows from `verdict_row`, with whole numbers that may be missing and texts that may be empty."""
    table = pd.DataFrame(rows, columns=COLUMNS + more)
    whole = [*YEARS, "uses_before", "uses_after", "first_year", "last_year"]
    texts = {name: table[name].astype(object).fillna("") for name in ("throughout", "within_groups") if name in table}
    return table.astype(dict.fromkeys(whole, "Int64")).assign(**texts)


def sentence(verdict: dict[str, Any], by: str | None = None, judged: bool = True) -> str:
    """What a row of the table says. Unless `judged`, shares rest on labels alone."""
    row = SimpleNamespace(**verdict)
    if not row.uses:
        return f"{row.compound} has {row.verdict}: it does not occur in this corpus."
    remarks = []
    if not judged and not row.labelled:
        remarks.append("shares come only from your labels, and it has none")
    elif not judged:
        remarks.append(f"shares only from your {plural(row.labelled, 'label')}, of {plural(row.uses, 'use')}")
    elif row.judged < row.uses:
        remarks.append(f"a sample of {row.judged:,} of its {row.uses:,} uses was judged")
    if row.other:
        remarks.append(
            f"{row.other:,} left out as {'a name or false match' if row.other == 1 else 'names or false matches'}"
        )
    text = f"{row.compound} {_finding(row)}"
    if remarks:
        text += f" ({'; '.join(remarks)})"
    if by and row.verdict in TURNED:
        text += {
            groups.HOLDS: f"; the change holds within groups by {by}",
            groups.EXPLAINED: f"; but the change is explained by {by}, as little of it is left within groups",
            groups.CONFOUNDED: f"; but the change cannot be told apart from a shift in {by}",
        }[row.within_groups]
    return text + "."


def _finding(row: SimpleNamespace) -> str:
    years = f"in {row.first_year}" if row.first_year == row.last_year else f"from {row.first_year} to {row.last_year}"
    by_document = f"from {row.document_share_before:.0%} to {row.document_share_after:.0%}"
    if row.verdict in TURNED:
        text = (
            f"{row.verdict} around {row.year} ({row.year_low} to {row.year_high}): from {row.share_before:.0%} of "
            f"{row.uses_before:,} uses{'' if row.verdict == TURNED[0] else ' figurative'} "
            f"to {row.share_after:.0%} of {row.uses_after:,}"
        )
        gap = max(abs(row.share_before - row.document_share_before), abs(row.share_after - row.document_share_after))
        return f"{text}, or {by_document} with each document counted once" if gap > LOPSIDED else text
    if not row.counted:
        return f"has {row.verdict}: {plural(row.uses, 'use')} {years}"
    evidence = f"{row.share:.0%} of {plural(row.counted, 'use')} in {plural(row.documents, 'document')}"
    if abs(row.share - row.document_share) > LOPSIDED:
        evidence += f" ({row.document_share:.0%} with each document counted once)"
    if row.verdict != NO_CHANGE:
        return f"has {row.verdict} to date a change: {evidence} judged figurative, {years}"
    if row.p <= LEVEL and abs(row.document_share_after - row.document_share_before) >= 0.1:
        shift = f"a shift {by_document} is too small to tell from the judge's errors or to call a change"
        return f"was {row.throughout}, with {row.verdict}: {evidence} judged figurative, {years}; {shift}"
    if row.throughout != "mixed" and (row.first_share > 0.5) != row.throughout.endswith("figurative"):
        first = f"it is judged {'figurative' if row.first_share > 0.5 else 'literal'} in its first year here"
        kind = row.throughout.split()[-1]
        return f"was mostly {kind}, with {row.verdict}: {evidence} judged figurative, {years}; {first}"
    return f"was {row.throughout} from the start, with {row.verdict}: {evidence} judged figurative, {years}"
