"""Where the targets and their prepositional paraphrases occur."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from compound_drift.compounds.names import Target
from compound_drift.language import get_language
from compound_drift.language.tags import HYPHENS, WordClass


class Matcher:
    """Looks each of a store's types up once, so that matching a slice is array work.

    Occurrences are frames of `target` (an index into `targets`), `position` and `length` in tokens.
    """

    def __init__(self, types: pd.DataFrame, targets: Sequence[Target]) -> None:
        forms, lemmas = types["form"].str.lower(), types["lemma"]
        classes = types["word_class"].to_numpy()
        self.is_noun = np.isin(classes, [WordClass.NOUN, WordClass.PROPER_NOUN])
        self.is_hyphen = forms.isin(HYPHENS).to_numpy()
        self.is_preposition = forms.isin(get_language().prepositions).to_numpy()
        self.is_determiner = forms.isin(get_language().determiners).to_numpy()

        spellings = [(i, first, last) for i, target in enumerate(targets) for first, last in target.spellings]
        parts = sorted({part for _, modifier, head in spellings for part in (modifier, head)})
        part_of = {part: i for i, part in enumerate(parts)}
        # A type can spell a constituent in two ways. The form comes first, so "arms race" beats "arm race".
        self.readings = (
            np.where(classes > WordClass.REDACTION, _look_up(forms, part_of), -1),
            np.where(self.is_noun, _look_up(lemmas, part_of), -1),
        )
        self.is_part = (self.readings[0] >= 0) | (self.readings[1] >= 0)
        self.width = len(parts) + 1
        pairs = {part_of[modifier] * self.width + part_of[head]: i for i, modifier, head in reversed(spellings)}
        self.pairs, self.pair_targets = pd.Index(list(pairs)), np.array([*pairs.values(), -1])

        wholes = {first + link + last: i for i, first, last in reversed(spellings) for link in ("", " ", *HYPHENS)}
        by_form = _look_up(forms, wholes)
        self.whole = np.where(self.is_noun, np.where(by_form >= 0, by_form, _look_up(lemmas, wholes)), -1)

    def occurrences(self, tokens: np.ndarray) -> pd.DataFrame:
        """Open, hyphenated and closed spellings, in order. Of two that overlap, the earlier wins."""
        whole = np.flatnonzero((self.whole >= 0)[tokens])
        starts = np.flatnonzero(self.is_part[tokens])
        # Text ends with a sentence mark, so no step runs past the end.
        heads = starts + 1 + self.is_hyphen[tokens[starts + 1]]
        targets = np.where(self.is_noun[tokens[heads]], self._target(tokens[starts], tokens[heads]), -1)
        found = _found(
            np.r_[targets, self.whole[tokens[whole]]],
            np.r_[starts, whole],
            np.r_[heads - starts + 1, np.ones(len(whole), int)],
        )
        keep, free = np.zeros(len(found), bool), 0
        for row, (position, length) in enumerate(zip(found["position"], found["length"], strict=True)):
            if position >= free:
                keep[row], free = True, position + length
        return found[keep].reset_index(drop=True)

    def paraphrases(self, tokens: np.ndarray, occurrences: pd.DataFrame) -> pd.DataFrame:
        """The head, a preposition, perhaps a determiner, and the modifier: two nouns outside any occurrence."""
        heads = np.flatnonzero((self.is_part & self.is_noun)[tokens])
        heads = heads[self.is_preposition[tokens[heads + 1]]]
        modifiers = heads + 2 + self.is_determiner[tokens[heads + 2]]
        taken = np.r_[occurrences["position"], occurrences["position"] + occurrences["length"] - 1]
        free = self.is_noun[tokens[modifiers]] & ~np.isin(heads, taken) & ~np.isin(modifiers, taken)
        targets = np.where(free, self._target(tokens[modifiers], tokens[heads]), -1)
        return _found(targets, heads, modifiers - heads + 1)

    def _target(self, modifiers: np.ndarray, heads: np.ndarray) -> np.ndarray:
        targets = np.full(len(modifiers), -1)
        for as_modifier in self.readings:
            for as_head in self.readings:
                pairs = as_modifier[modifiers].astype(np.int64) * self.width + as_head[heads]
                targets = np.where(targets >= 0, targets, self.pair_targets[self.pairs.get_indexer(pairs)])
        return targets


def _look_up(strings: pd.Series, numbers: dict[str, int]) -> np.ndarray:
    found = np.full(len(strings), -1, np.int32)
    known = strings.isin(list(numbers)).to_numpy()
    found[known] = [numbers[string] for string in strings[known]]
    return found


def _found(targets: np.ndarray, positions: np.ndarray, lengths: np.ndarray) -> pd.DataFrame:
    found = pd.DataFrame({"target": targets, "position": positions, "length": lengths})[targets >= 0]
    return found.sort_values("position", kind="stable", ignore_index=True)
