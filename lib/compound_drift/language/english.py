"""English."""

from compound_drift.language.rules import Language
from compound_drift.language.tags import UNIVERSAL, WordClass

_AUXILIARIES = "be am is are was were been being 'm 's 're do does did done doing have has had having 've 'd"


class English(Language):
    code = "en"
    name = "English"
    hanta_model = "morphmodel_en.pgz"
    encoder = "BERT"
    prepositions = ("of", "for", "in", "at", "on", "from", "with", "about")
    # By form, not by tag: tag sets disagree on possessives and demonstratives.
    determiners = (
        *("a", "an", "the", "this", "that", "these", "those", "each", "every", "some", "any", "no", "another"),
        *("my", "your", "his", "her", "its", "our", "their"),
    )
    tagsets = {
        "hanta": ("nn.*", "np.*", "vv.*", "aj.*", "av.*"),
        "claws": (
            "nn[012]?|nn[ab]|nn[lotu][12]?|nd1",
            "np[012]?|np[dm][12]",
            "vv[0bdginz]|vv[gn]k",
            "jj[rt]?|jk|aj[0cs]",
            "r[alpt]|r[rg]([rt]|qv?)?|rex|rpk|av[0pq]",
        ),
        "penn": ("nns?", "nnps?", "vb[dgnpz]?", "jj[rs]?", "rb[rs]?|rp|wrb"),
        "treetagger": ("nns?", "nps?", "vv[dgnpz]?", "jj[rs]?", "rb[rs]?|rp|wrb"),
        "universal": UNIVERSAL,
    }
    # Penn and Universal tags do not set these apart, as CLAWS does. With them left to the word, no two
    # tagsets disagree on a tag, so that a corpus need not say which one it has.
    not_content = {WordClass.VERB: frozenset(_AUXILIARIES.split()), WordClass.ADVERB: frozenset(["not", "n't", "n’t"])}
