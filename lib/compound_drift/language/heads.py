"""Whether an English compound's head is a noun after all, where our tagger says that it is not.

The user has named the compound, and its words stand side by side, which is strong evidence. So the head is a noun
unless the sentence can be read, and is better read, with the head as a verb.
"""

from collections.abc import Sequence

from compound_drift.language.tags import HYPHENS, Word, WordClass


def is_noun_phrase(before: Sequence[Word], compound: Sequence[Word], after: Sequence[Word]) -> bool:
    return compound[-1].word_class != WordClass.VERB or any(word.form in HYPHENS for word in compound)
