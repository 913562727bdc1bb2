"""All that belongs to one language: tagging, tagsets, inflection and paraphrases."""

from compound_drift.base.messages import StudyError
from compound_drift.language.english import English
from compound_drift.language.rules import Language

__all__ = ["Language", "get_language"]

LANGUAGES: dict[str, Language] = {language.code: language for language in (English(),)}


def get_language(code: str = "en") -> Language:
    """The language with this two-letter code."""
    if code not in LANGUAGES:
        known = ", ".join(f"{language.code} ({language.name})" for language in LANGUAGES.values())
        raise StudyError(f"There is no language {code!r}. Choose from {known}.")
    return LANGUAGES[code]
