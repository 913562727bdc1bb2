"""Whether an English compound's head is a noun after all, where our tagger says that it is not.

The user has named the compound, and its words stand side by side, which is strong evidence. So the head is a noun
unless the sentence gives a reason to read it as a verb.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from compound_drift.language.tags import HYPHENS, Word, WordClass


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MODALS = _words("can could may might must shall should will would 'll")
_AUXILIARIES = _MODALS | _words("am is are was were has have had do does did 're 've")
_SINGULAR = _words("a an this each every another one")
_DETERMINERS = _SINGULAR | _words("the that these those some any no my your his her its our their")
_SUBJECTS = _words("i we you he she they who")
_OBJECTS = _words("the a an my your his her its our their me him us them it itself himself herself themselves")
_OPEN_CLAUSES = _SUBJECTS | _words(
    "and or but nor that which when whenever where while as if because though although before after until till since"
    " than so how why whether unless whom whose what"
)
# A bare infinitive follows these and their object or subject: "let the water fall", "did the sun rise?"
_BEFORE_INFINITIVES = _MODALS | _words("let lets letting bid bade do does did")
# After these it may: "saw the sun rise", but "saw the sun dial".
_PERCEIVING = _words("see hear watch feel make help")
_PAST_AS_PRESENT = _words("beat bet burst cast cost cut hit hurt let put quit read set shed shut slit split spread")
_NOTHING = Word("", "", WordClass.SENTENCE_END)
_IN_NOUN_PHRASES = (WordClass.NOUN, WordClass.PROPER_NOUN, WordClass.ADJECTIVE)


def is_noun_phrase(before: Sequence[Word], compound: Sequence[Word], after: Sequence[Word]) -> bool:
    """The three are a sentence's words before, of and after a spelling of a compound."""
    head, previous, following = compound[-1], [_NOTHING, *before][-1], [*after, _NOTHING][0]
    if len(compound) > 2:
        # A hyphen or a possessive ties the words together.
        return True
    if head.form in _MODALS:
        # "The tin can is empty", but "the tin can be melted".
        verb = next((word for word in after if word.word_class != WordClass.ADVERB), _NOTHING)
        return not (verb.form in _SUBJECTS | {"be", "have", "do", "not", "n't"} or _is_infinitive(verb))
    if head.word_class != WordClass.VERB or following.form in _AUXILIARIES | {"of", "'s", *HYPHENS}:
        return True
    has_object = following.form in _OBJECTS
    if len(compound) == 1:
        return previous.form in _DETERMINERS or not (has_object or previous.form in _MODALS | _SUBJECTS | {"to"})
    if head.form.endswith("ing") and head.form != head.lemma:
        return not has_object
    phrase = list(takewhile(_in_noun_phrase, reversed(before)))
    governor = before[-len(phrase) - 1] if len(phrase) < len(before) else _NOTHING
    modifier = compound[0]
    is_plural = modifier.form != modifier.lemma and modifier.word_class == WordClass.NOUN
    if head.form == head.lemma and head.form not in _PAST_AS_PRESENT and not is_plural:
        # As a finite verb it would not agree with a singular subject.
        return governor.form not in _BEFORE_INFINITIVES and not (governor.lemma in _PERCEIVING and has_object)
    if has_object or (head.form.endswith("s") and any(word.form in _SINGULAR for word in phrase)):
        return False
    # As a verb it needs a clause that has no other.
    return _has_verb(reversed(before)) or _has_verb(after)


def _is_infinitive(word: Word) -> bool:
    return word.word_class == WordClass.VERB and word.form == word.lemma


def _in_noun_phrase(word: Word) -> bool:
    return word.word_class in _IN_NOUN_PHRASES or word.form in _DETERMINERS


def _has_verb(words: Iterable[Word]) -> bool:
    """Whether a verb comes before the clause's edge. An infinitive or an -ing form makes no clause."""
    clause = takewhile(lambda word: word.word_class > WordClass.PUNCTUATION and word.form not in _OPEN_CLAUSES, words)
    return any(
        word.form in _AUXILIARIES or (word.word_class == WordClass.VERB and not word.form.endswith("ing"))
        for word in clause
    )
