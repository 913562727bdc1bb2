"""What the papers' tables share. A column whose name starts with `paper` holds published figures."""

from collections.abc import Callable, Sequence

import pandas as pd

from compound_drift.base.places import HOME
from compound_drift.base.settings import RATINGS, Study
from compound_drift.study.approaches import registry
from compound_drift.study.approaches.transformers.features import Transformer
from compound_drift.study.approaches.transformers.names import short_name

HISTORICAL = ("histLM", "hmBERT", "MacBERTh", "MacBERTh-WSD")


def published(name: str) -> pd.DataFrame:
    """A paper's own figures, on CCOHA with human ratings."""
    table = pd.read_csv(HOME / "data" / "papers" / f"{name}.csv")
    return table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), ""))


def beside_paper(table: pd.DataFrame, paper: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """With the paper's other columns as `paper_…`, where it has the row."""
    paper = paper.set_index(keys).add_prefix("paper_")
    ours = table[keys]
    if "approach" in keys:
        ours = ours.assign(approach=[short_name(name) or name for name in ours["approach"]])
    return table.join(ours.join(paper, on=keys).drop(columns=keys)).reset_index(drop=True)


def with_dimensions(settings: pd.DataFrame, study: Study, side_table: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    """With the length of each setting's vectors, as a range where it varies from slice to slice."""
    texts = []
    for setting in settings.to_dict("records"):
        sizes = registry.named(setting["approach"]).dimensions(study, setting, side_table)
        texts.append(" to ".join(map(str, sorted({min(sizes), max(sizes)}))))
    return settings.assign(dimensions=texts)


def family(approach: str) -> str:
    """An approach's family, with the transformers parted as the 2025 paper parts them."""
    name = registry.named(approach).family
    return (
        name
        if name != Transformer.family
        else f"{'historical' if short_name(approach) in HISTORICAL else 'general'} {name}"
    )


def rated_items(ratings: pd.DataFrame, classes: pd.DataFrame, compounds: Sequence[str]) -> pd.DataFrame:
    table = classes.set_index("compound").join(ratings).loc[list(compounds)]
    columns = [name for rating in RATINGS for name in (f"{rating}_mean", f"{rating}_sd", f"class_{rating}")]
    return table[columns].dropna(axis=1, how="all").reset_index()


def class_members(ratings: pd.DataFrame, classes: pd.DataFrame) -> pd.DataFrame:
    """Every compound in a class, by rating and mean."""
    table = classes.set_index("compound").join(ratings).reset_index()
    parts = []
    for rating in RATINGS:
        names = {"compound": "compound", f"class_{rating}": "class", f"{rating}_mean": "mean", f"{rating}_sd": "sd"}
        selected = table[list(names)].rename(columns=names).assign(rating=rating)
        parts.append(selected[selected["class"] != ""].sort_values(["mean", "compound"]))
    return pd.concat(parts, ignore_index=True)[["rating", "class", "compound", "mean", "sd"]]
