"""All that belongs to one language: tagging, tagsets, inflection and paraphrases."""

import re
from collections import Counter
from collections.abc import Iterable

from compound_drift.base.messages import StudyError
from compound_drift.text.language.compound import Compound
from compound_drift.text.language.english import English
from compound_drift.text.language.german import German
from compound_drift.text.language.rules import Language

__all__ = ["LANGUAGES", "OTHER_LANGUAGE", "Compound", "Language", "get_language", "language_warning"]

LANGUAGES: dict[str, Language] = {language.code: language for language in (English(), German())}
# A language's common words are 10 to 25% of its texts. Below this share, of so many words, a text is in another one.
LEAST_SHARE, ENOUGH_WORDS = 0.03, 200
OTHER_LANGUAGE = re.compile(r"the text (looks|does not look) like \w+, but is read as")


def get_language(code: str = "en") -> Language:
    """The language with this two-letter code."""
    code = code.strip().lower()
    if code not in LANGUAGES:
        known = ", ".join(f"{language.code} ({language.name})" for language in LANGUAGES.values())
        raise StudyError(f"There is no language {code!r}. Choose from {known}.")
    return LANGUAGES[code]


def language_warning(language: Language, texts: Iterable[str]) -> str | None:
    """What to tell the user if this sample of a corpus does not look like the language."""
    words = Counter(word for text in texts for word in re.findall(r"[^\W\d_]+", text.lower()))
    common = {other: sum(words[word] for word in other.common_words) for other in LANGUAGES.values()}
    likeliest = max(common, key=common.__getitem__)
    if common[likeliest] > 2 * common[language] + 1 and common[likeliest] > 2 * LEAST_SHARE * words.total():
        return (
            f"the text looks like {likeliest.name}, but is read as {language.name}. "
            f'Give --language {likeliest.code}, or set `language = "{likeliest.code}"` under [corpus].'
        )
    if words.total() >= ENOUGH_WORDS and common[language] < LEAST_SHARE * words.total():
        return f"the text does not look like {language.name}, but is read as such, so its tags and counts may be wrong."
    return None
