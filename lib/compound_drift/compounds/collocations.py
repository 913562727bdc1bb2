"""A corpus's own compounds: a noun with the noun or adjective before it, where the two belong together."""

from contextlib import suppress

import numpy as np
import pandas as pd

from compound_drift.base.messages import StudyError
from compound_drift.compounds.matching import NOUNS
from compound_drift.corpus.store import Store
from compound_drift.language.tags import CONTENT, HYPHENS, WordClass

SHORTEST_WORD = 3
FEWEST = 2
# How many times more often than by chance the words must meet. Most pairs with an adjective are free phrases.
NOUN_ASSOCIATION, ADJECTIVE_ASSOCIATION = 16, 128


def frequent_compounds(store: Store, most: int) -> list[str]:
    """Up to `most` names, the commonest first. Capitalised pairs are taken for proper names, and left out."""
    counts = np.zeros(len(store.types), np.int64)
    for span in store.decades():
        counts += np.bincount(store.text(span).tokens, minlength=len(counts))
    types = store.types.assign(count=counts)
    nouns = types[types["word_class"] == WordClass.NOUN].groupby("lemma")["count"].sum()
    ranked = _pairs(store, types, nouns) if store.language.written_open else nouns
    ranked = ranked[ranked >= FEWEST].sort_index().sort_values(ascending=False, kind="stable")
    content = types[types["word_class"].isin(CONTENT)].groupby("lemma")["count"].sum()
    attested = {lemma for lemma in content.index[content >= FEWEST] if len(lemma) >= SHORTEST_WORD}
    names: dict[tuple[str, str], str] = {}
    for typed in ranked.index:
        if len(names) >= most:
            break
        # A closed word is a compound if the language can part it into words that the corpus has.
        with suppress(StudyError):
            compound = store.language.compound(typed)
            if " " in typed or (compound.lemmas[0] in attested and nouns.get(compound.lemmas[1], 0) >= FEWEST):
                names.setdefault(compound.lemmas, compound.name)
    return list(names.values())


def _pairs(store: Store, types: pd.DataFrame, nouns: pd.Series) -> pd.Series:
    """How often each open or hyphenated pair occurs, with its closed spelling's uses added."""
    forms, classes = types["form"], types["word_class"].to_numpy()
    plain = (forms.str.isalpha() & forms.str.islower() & (forms.str.len() >= SHORTEST_WORD)).to_numpy()
    is_noun, is_hyphen = np.isin(classes, NOUNS), forms.isin(HYPHENS).to_numpy()
    is_determiner = forms.str.lower().isin(store.language.determiners).to_numpy()
    tables = [pd.DataFrame({"first": [], "last": [], "count": []}, dtype=int)]
    for span in store.decades():
        tokens = store.text(span).tokens
        # Text ends with a sentence mark, which a step back from its start also reaches.
        heads = np.flatnonzero((plain & (classes == WordClass.NOUN))[tokens])
        heads = heads[~(is_noun | is_hyphen)[tokens[heads + 1]]]
        starts = heads - 1 - is_hyphen[tokens[heads - 1]]
        first, before = tokens[starts], tokens[np.maximum(starts - 1, -1)]
        # After a determiner a verb is a modifier: "the melting pot".
        modifies = np.isin(classes[first], [WordClass.NOUN, WordClass.ADJECTIVE])
        modifies |= (classes[first] == WordClass.VERB) & is_determiner[before]
        kept = modifies & plain[first] & ~is_hyphen[before]
        pairs = pd.DataFrame({"first": first[kept], "last": tokens[heads[kept]]})
        tables.append(pairs.value_counts().reset_index())
    found = pd.concat(tables, ignore_index=True)
    found = found.assign(
        modifier=forms.array[found["first"]],
        head=types["lemma"].array[found["last"]],
        as_noun=found["count"] * is_noun[found["first"]],
    )
    found = found.groupby(["modifier", "head"], as_index=False)[["count", "as_noun"]].sum()
    found = found[found["count"] >= FEWEST]
    for part in ("modifier", "head"):
        found = found[np.fromiter(map(store.language.knows, found[part]), bool)]
    modifiers = types.groupby("form")["count"].sum()
    by_chance = found["modifier"].map(modifiers) * found["head"].map(nouns) / types["count"].sum()
    closed = (found["modifier"] + found["head"]).map(nouns).fillna(0)
    needed = np.where(2 * found["as_noun"] > found["count"], NOUN_ASSOCIATION, ADJECTIVE_ASSOCIATION)
    counts = found["count"] + closed
    # In a small corpus no pair can be that far above chance, so it is enough that the modifier is seldom elsewhere.
    together = (counts >= needed * by_chance) | (2 * found["count"] > found["modifier"].map(modifiers))
    return counts.set_axis(found["modifier"] + " " + found["head"])[together.to_numpy()]
