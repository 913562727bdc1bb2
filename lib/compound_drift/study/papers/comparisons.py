"""The two papers' claims, as comparisons fixed from their text and tables. `claims.verdicts` decides them.

`reported` is the difference that the paper's own figures give for the same comparison.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from compound_drift.study.approaches.registry import label
from compound_drift.study.feature_table import SETTING
from compound_drift.study.papers.grids import PAIRINGS_2024

Kind = Literal["greater", "less", "equal", "no worse"]
Where = Mapping[str, tuple[str, ...]]

RANKING = "The ranking of approaches"
RATING_ORDER = "Compound before modifier before head"
WITHIN = "Within-time before across-time"
LAYERS = "Early layers within time, late layers across"
DRIFT = "Low-compositional compounds drift from their constituents"
HISTORY = "History adds to the last slice"
PARAPHRASES = "Paraphrases help"
TOPICS = "Topics match co-occurrence"
CLAIMS = (RANKING, RATING_ORDER, WITHIN, LAYERS, DRIFT, HISTORY, PARAPHRASES, TOPICS)

DISPERSION = ("frequency", "productivity")
COUNTS = ("cooccurrence", "topics")
GENERAL = ("RoBERTa", "DistilBERT", "SpanBERT")
SPECIALISED = ("SpanBERT", "histLM", "hmBERT", "MacBERTh", "MacBERTh-WSD")


@dataclass(frozen=True)
class Side:
    """The rows of a score table that have one of these values in each column of `where`.

    Beside the table's own columns there is `depth`: `early` or `late` for the first or last third of a transformer's
    layers. A transformer of the 2025 paper goes by its short name.
    """

    name: str
    where: Where


def side(name: str, **where: str | tuple[str, ...]) -> Side:
    return Side(name, {column: (value,) if isinstance(value, str) else value for column, value in where.items()})


CHANCE = side("chance")


@dataclass(frozen=True)
class Comparison:
    """A claim about the accuracy of `first` less that of `second`, each averaged over its ratings.

    A side's accuracy is the mean of its rows, or with `best` that of its best row. Both sides are narrowed by
    `among`, and to rows whose values in the `shared` columns occur on both.
    """

    claim: str
    paper: int
    first: Side
    second: Side
    reported: float | None = None
    kind: Kind = "greater"
    best: bool = False
    among: Side = field(default_factory=lambda: side("", span="diachronic"))
    shared: tuple[str, ...] = ("rating",)

    @property
    def words(self) -> str:
        verb = {"greater": "higher with", "equal": "the same with", "no worse": "no lower with"}[self.kind]
        score = "Best accuracy" if self.best else "Mean accuracy"
        if self.second is CHANCE:
            text = f"{score} is above chance with {self.first.name}"
        else:
            text = f"{score} is {verb} {self.first.name} {'as' if self.kind == 'equal' else 'than'} with "
            text += self.second.name
        return f"{text} ({self.among.name})" if self.among.name else text


@dataclass(frozen=True)
class Trend:
    """A claim that a mix of the two compound classes' slopes, or of their levels, is above zero, or `less`.

    It is judged on the first of `settings` (each in the order of SETTING) that the study has.
    """

    paper: int
    words: str
    settings: tuple[tuple[str, ...], ...]
    measure: Literal["slope", "level"]
    low: int
    high: int
    kind: Kind = "greater"


def _ranking(approaches: Iterable[str]) -> list[Comparison]:
    """The 2025 paper's section 5.1 and Table 2, which compare approaches by their best settings."""
    dispersion = side("frequency or productivity", approach=DISPERSION)
    counts = side("co-occurrence or topics", approach=COUNTS)
    word2vec, bert, albert = (side(name, approach=name) for name in ("word2vec", "BERT", "ALBERT"))
    general = side("RoBERTa, DistilBERT or SpanBERT", approach=GENERAL)
    specialised = side("SpanBERT or a historical transformer", approach=SPECIALISED)
    others = tuple(name for name in approaches if name not in ("BERT", *DISPERSION))
    compound = side("compound rating", rating="compound", span="diachronic")
    return [
        *(Comparison(RANKING, 2025, side(label(name), approach=name), CHANCE, best=True) for name in approaches),
        Comparison(RANKING, 2025, counts, dispersion, 0.148, best=True),
        Comparison(RANKING, 2025, word2vec, counts, 0.056, best=True),
        Comparison(RANKING, 2025, bert, counts, 0.022, best=True),
        Comparison(RANKING, 2025, word2vec, bert, 0.034, "no worse", best=True),
        Comparison(RANKING, 2025, albert, bert, -0.003, "no worse", best=True),
        Comparison(RANKING, 2025, bert, general, 0.028, best=True),
        Comparison(RANKING, 2025, counts, specialised, 0.043, best=True),
        Comparison(RANKING, 2025, bert, side("any other model", approach=others), 0.002, best=True, among=compound),
    ]


def _means_2025() -> list[Comparison]:
    """Table 3 and sections 5.2 and 5.3 of the 2025 paper, which average over all settings."""
    compound, modifier, head = (side(f"the {name} rating", rating=name) for name in ("compound", "modifier", "head"))
    of_compound = side("the compound's own features", vectors=("comp", "comp-cont"))
    of_modifier = side("the modifier's features", vectors=("modif", "modif-cont"))
    of_head = side("the head's features", vectors=("head", "head-cont"))
    swapped = side("compound rating", rating="compound", span="diachronic")
    but_vectors = tuple(column for column in SETTING if column != "vectors")
    within, across = (side(f"{name}-time estimates", estimate=name) for name in ("within", "across"))
    early, late = (side(f"{name} layers", depth=name) for name in ("early", "late"))
    in_time, over_time = (side(f"{name} time", estimate=name, span="diachronic") for name in ("within", "across"))
    each = ("approach", "rating")
    return [
        Comparison(RATING_ORDER, 2025, compound, modifier, 0.013, shared=tuple(SETTING)),
        Comparison(RATING_ORDER, 2025, modifier, head, 0.005, shared=tuple(SETTING)),
        Comparison(RATING_ORDER, 2025, of_compound, of_modifier, 0.006, among=swapped, shared=but_vectors),
        Comparison(RATING_ORDER, 2025, of_modifier, of_head, 0.018, among=swapped, shared=but_vectors),
        Comparison(WITHIN, 2025, within, across, 0.008, shared=each),
        Comparison(LAYERS, 2025, early, late, among=in_time, shared=each),
        Comparison(LAYERS, 2025, late, early, among=over_time, shared=each),
        Comparison(HISTORY, 2025, _ALL_SLICES, _LAST_SLICE, 0.006, among=side(""), shared=(*SETTING, "rating")),
    ]


def _of_2024() -> list[Comparison]:
    """Section 4 of the 2024 paper. Its Table 3 has fine slices and the level with most topics, and so have these."""

    def table_3(name: str, **where: str | tuple[str, ...]) -> Side:
        return side(name, **{"granularity": "fine", "param": ("", "h0"), "span": "diachronic", **where})

    modifier, head, paraphrase = (
        side(f"compound-{name} similarity", vectors=f"comp-{short}")
        for name, short in (("modifier", "modif"), ("head", "head"), ("paraphrase", "preposition"))
    )
    counts, topics = side("co-occurrence", approach="cooccurrence"), side("topics", approach="topics")
    plain, combined = PAIRINGS_2024[:4], PAIRINGS_2024[4:]
    compound = table_3("compound rating", rating="compound")
    both_spans = ("diachronic", "last")
    alike = ("vectors", "rating")
    return [
        Comparison(
            RATING_ORDER,
            2024,
            side("the compound rating", rating="compound"),
            side("the modifier and head ratings", rating=("modifier", "head")),
            0.063,
            among=table_3(""),
            shared=tuple(SETTING),
        ),
        Comparison(RATING_ORDER, 2024, modifier, head, 0.058, among=compound, shared=("approach",)),
        Comparison(
            HISTORY,
            2024,
            _ALL_SLICES,
            _LAST_SLICE,
            0.058,
            best=True,
            among=table_3("topics", approach="topics", span=both_spans),
        ),
        # The paper finds the reverse for co-occurrence, in "most" cases: in Table 3, for these two ratings.
        Comparison(
            HISTORY,
            2024,
            _LAST_SLICE,
            _ALL_SLICES,
            0.024,
            best=True,
            among=table_3(
                "co-occurrence, compound and modifier ratings: the paper's exception",
                approach="cooccurrence",
                rating=("compound", "modifier"),
                span=both_spans,
            ),
        ),
        Comparison(PARAPHRASES, 2024, paraphrase, CHANCE, 0.213, among=compound),
        Comparison(PARAPHRASES, 2024, paraphrase, head, 0.028, among=compound, shared=("approach",)),
        Comparison(PARAPHRASES, 2024, modifier, paraphrase, 0.030, among=compound, shared=("approach",)),
        Comparison(
            PARAPHRASES,
            2024,
            side("paraphrases added to the compound", vectors=combined),
            side("the compound alone", vectors=plain[:3]),
            0.010,
            among=table_3("co-occurrence; in the paper's Table 3, not in its text", approach="cooccurrence"),
        ),
        Comparison(
            TOPICS, 2024, topics, counts, 0.004, "equal", among=table_3("compound vectors", vectors=plain), shared=alike
        ),
        Comparison(
            TOPICS, 2024, counts, topics, 0.049, among=table_3("combined vectors", vectors=combined), shared=alike
        ),
        Comparison(
            TOPICS,
            2024,
            side("the most topics", param="h0"),
            side("the fewest", param="h2"),
            0.115,
            among=table_3("", approach="topics", param=("h0", "h2")),
            shared=alike,
        ),
    ]


_ALL_SLICES, _LAST_SLICE = side("all slices", span="diachronic"), side("the last slice", span="last")


def comparisons(approaches: Iterable[str]) -> list[Comparison]:
    """Every claim about accuracies. The 2025 paper finds all approaches above chance, so each of these gets a part."""
    return [*_ranking(list(approaches)), *_means_2025(), *_of_2024()]


def _in_both_granularities(*settings: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    return tuple((approach, width, *rest) for width in ("fine", "coarse") for approach, *rest in settings)


# Each list begins with what the paper plots: the 2025 Figure 4 (its settings end Table 8), or the 2024 Figure 2.
_BY_COUNTS = ("cooccurrence", "within", "cos", "comp-modif", "")
_BY_TOPICS = ("topics", "within", "cos", "comp-modif", "h0")
RELATEDNESS = _in_both_granularities(
    ("word2vec", "within", "cos", "comp-modif", ""),
    _BY_COUNTS,
    _BY_TOPICS,
    *((model, "within", "cos-token", "comp-modif", "l1") for model in ("BERT", "DistilBERT", "RoBERTa", "ALBERT")),
)
STABILITY = _in_both_granularities(
    ("ALBERT", "across", "cos-token", "modif", "l10"),
    ("cooccurrence", "across", "nn-share", "modif", "k1000"),
    ("MacBERTh", "across", "cos-token", "modif", "l12"),
    ("BERT", "across", "cos-token", "modif", "l10"),
    ("word2vec", "across", "cos", "modif", ""),
    ("cooccurrence", "across", "cos", "modif", ""),
)
FREQUENCY = _in_both_granularities(("frequency", "within", "direct", "comp", ""))
RELATEDNESS_2024 = _in_both_granularities(_BY_COUNTS, _BY_TOPICS)

TRENDS = (
    Trend(2025, "Relatedness to the modifier falls in the low class", RELATEDNESS, "slope", low=1, high=0, kind="less"),
    Trend(2025, "Relatedness to the modifier rises in the high class", RELATEDNESS, "slope", low=0, high=1),
    Trend(2025, "The high class gains on the low in relatedness to the modifier", RELATEDNESS, "slope", low=-1, high=1),
    Trend(
        2025, "Successive slices are more alike in the high class than in the low", STABILITY, "level", low=-1, high=1
    ),
    Trend(2025, "Frequency rises faster in the high class than in the low", FREQUENCY, "slope", low=-1, high=1),
    Trend(
        2024,
        "The high class gains on the low in relatedness to the modifier",
        RELATEDNESS_2024,
        "slope",
        low=-1,
        high=1,
    ),
)
