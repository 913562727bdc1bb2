"""The approaches that there are, and those that a study runs."""

import pandas as pd
from pydantic import ValidationError

from compound_drift.base.messages import StudyError
from compound_drift.base.settings import Study, explain
from compound_drift.study.approaches.approach import Approach
from compound_drift.study.approaches.cooccurrence.features import Counts, WeightedCounts
from compound_drift.study.approaches.dispersion import Frequency, Productivity
from compound_drift.study.approaches.figurative.probes import RatingProbes
from compound_drift.study.approaches.figurative.shares import FigurativeShares
from compound_drift.study.approaches.topics.features import TopicModel
from compound_drift.study.approaches.transformers.features import Transformer
from compound_drift.study.approaches.word2vec.features import CentredSkipGram, SkipGram

FREQUENCY = Frequency("frequency")
# In the order in which results are shown.
APPROACHES: list[Approach] = [
    FREQUENCY,
    Productivity("productivity"),
    Counts("cooccurrence"),
    SkipGram("word2vec"),
    TopicModel("topics"),
    Transformer("transformers"),
    WeightedCounts("ppmi"),
    CentredSkipGram("word2vec-centred"),
    FigurativeShares("figurative"),
    RatingProbes("probes"),
]


def named(name: str) -> Approach:
    """The approach of some rows. A transformer's rows bear the name that the study file gives its model."""
    return next((approach for approach in APPROACHES if approach.name == name), Transformer(name))


def label(name: str) -> str:
    """What readers call the approach of some rows. A transformer keeps its model's name."""
    return approach.label if (approach := named(name)) in APPROACHES else name


def in_study(study: Study) -> list[Approach]:
    """Those whose tables the study has, whether this machine can run them or not."""
    return [member for approach in APPROACHES if approach.table in study.tables for member in approach.members(study)]


def checked(study: Study, where: object = "") -> Study:
    """The study with its approaches' tables validated. `where` is its file, for messages."""
    kinds, models = {each.table: each.settings for each in APPROACHES}, {each.model for each in APPROACHES} - {""}
    tables: dict = dict.fromkeys(kinds)
    for name in study.tables:
        if name not in kinds:
            raise StudyError(f"{where}: unknown key `{name}`.")
        try:
            tables[name] = study.table(name, kinds[name])
        except ValidationError as error:
            raise StudyError(f"{where}: {explain(error, name)}.") from error
    if unknown := set(study.controls.retrain) - models:
        raise StudyError(f"{where}: `controls.retrain` has {min(unknown)!r}; choose from {', '.join(sorted(models))}.")
    return study.model_copy(update=tables)


def attribute(rows: pd.DataFrame, name: str) -> pd.Series:
    """For each row of features or scores, what its approach says, such as its `family`."""
    names = rows["approach"].astype(str)
    return names.map({each: getattr(named(each), name) for each in names.unique()}).astype(object)


def with_param(rows: pd.DataFrame, meaning: str) -> pd.DataFrame:
    """The rows whose `param` has this meaning, such as "layer", with its number in a column of that name."""
    params = attribute(rows, "param")
    kept = pd.Series([param.meaning == meaning for param in params], rows.index, bool) & (rows["param"] != "")
    numbers = [param.number(text) for param, text in zip(params[kept], rows["param"][kept], strict=True)]
    return rows[kept].assign(**{meaning: pd.array(numbers, "int64")})
