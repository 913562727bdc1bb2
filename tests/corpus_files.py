"""One tagged text, written in every corpus format.

    texts = [Text(1854, [sentence("The gold/N mines/N/mine failed/V/fail .")])]
    path = write_corpus(tmp_path, texts, "vrt")

Every name in TAGGED_FORMATS gives the same store. The COHA ones have no sentence marks, so there a `.`, `?` or `!`
inside a sentence ends it. RAW_FORMATS hold the forms alone, for the tagger to tag anew. Tagged formats and JSON Lines
are written a text at a time, so `texts` may be a generator of any length.
"""

import csv
import gzip
import json
import zipfile
from contextlib import ExitStack
from functools import lru_cache
from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from compound_drift.base.cache import Cache
from compound_drift.base.messages import notice
from compound_drift.base.places import cache_root
from compound_drift.base.settings import Corpus, Slice
from compound_drift.base.workers import Workers
from compound_drift.text.compounds.search import search
from compound_drift.text.corpus.build import build_store, identify, surveyed
from compound_drift.text.language.tags import WordClass

TAGGED_FORMATS = ("ccoha-zip", "ccoha", "coha-zip", "coha-4", "coha-5", "vrt", "vrt-gz", "conllu", "conllu-penn")
RAW_FORMATS = ("jsonl", "jsonl-gz", "csv", "tsv", "parquet", "txt", "txt-zip")
FORMATS = TAGGED_FORMATS + RAW_FORMATS

LETTERS = {
    "N": WordClass.NOUN,
    "V": WordClass.VERB,
    "J": WordClass.ADJECTIVE,
    "R": WordClass.ADVERB,
    "P": WordClass.PROPER_NOUN,
    "": WordClass.OTHER,
}
# CLAWS7, TreeTagger, Penn, Universal
TAGS = {
    WordClass.NOUN: ("nn1", "NN", "NN", "NOUN"),
    WordClass.VERB: ("vvd", "VVD", "VBD", "VERB"),
    WordClass.ADJECTIVE: ("jj", "JJ", "JJ", "ADJ"),
    WordClass.ADVERB: ("rr", "RB", "RB", "ADV"),
    WordClass.PROPER_NOUN: ("np1", "NP", "NNP", "PROPN"),
    WordClass.OTHER: ("at", "DT", "DT", "DET"),
    WordClass.PUNCTUATION: ("y", "SENT", ".", "PUNCT"),
    WordClass.REDACTION: ("ii", "SYM", "SYM", "SYM"),
}


class Token(NamedTuple):
    form: str
    lemma: str
    word_class: WordClass


class Text(NamedTuple):
    year: int
    sentences: list[list[Token]]


def sentence(written):
    """Tokens as form, form/CLASS or form/CLASS/lemma, with a class from LETTERS."""
    tokens = []
    for item in written.split():
        form, letter, lemma = (item.split("/") + ["", ""])[:3]
        word_class = LETTERS[letter] if any(map(str.isalnum, form)) else WordClass.PUNCTUATION
        tokens.append(Token(form, lemma or form.lower(), WordClass.REDACTION if form == "@" else word_class))
    return tokens


def stored(path, folder, span=None, **keys):
    """The store of a corpus, built in this process, with its cache under `folder`."""
    return build_store(Corpus(path=path, **keys), span, Cache(folder / "cache"), Workers(1))


def write_files(folder, files):
    """Add {name: content} to the corpus under `folder`, and return its path."""
    (folder / "corpus").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "corpus" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "corpus"


def listed(path, **keys):
    """A corpus's texts as they are read and dated, without the wait for tags."""
    settings, cache = Corpus(path=path, **keys), Cache(cache_root())
    _, listings, remarks = surveyed(settings, identify(settings, cache)[1], None, cache, Workers(1))
    for remark in remarks:
        notice(remark)
    return [row for listing, _ in listings for row in pd.read_parquet(listing).itertuples()]


def found(path, *compounds, **keys):
    return search(Corpus(path=path, **keys), compounds, Cache(cache_root()), 1)


def counts(path, *compounds, **keys):
    """By compound and decade, as `count` gives them."""
    table = {}
    for compound, decade, count in found(path, *compounds, **keys).counts:
        table.setdefault(compound, {})[decade] = count
    return table


def texts_of(store):
    """The texts of a store, in its order."""
    columns = (store.types[column].tolist() for column in ("form", "lemma", "word_class"))
    types = [Token(form, lemma, WordClass(number)) for form, lemma, number in zip(*columns, strict=True)]
    whole = store.text(Slice(1, 9999))
    for year, tokens in zip(whole.documents["year"].tolist(), np.split(whole.tokens, whole.stops)[:-1], strict=True):
        ends, numbers = np.flatnonzero(tokens == 0).tolist(), tokens.tolist()
        starts = [0] + [end + 1 for end in ends[:-1]]
        yield Text(year, [[types[n] for n in numbers[start:end]] for start, end in zip(starts, ends, strict=True)])


def write_corpus(folder, texts, format_name):
    """Write under `folder`, and return the path to give as the corpus."""
    kind, _, variant = format_name.partition("-")
    folder = folder / format_name
    folder.mkdir(parents=True)
    # Texts of one year are read in order of name.
    numbered = enumerate(texts, 1_000_000)
    if kind == "coha" and variant in ("4", "5"):
        return _coha_with_ids(folder, numbered, variant == "5")
    if kind in ("ccoha", "coha", "txt"):
        return _file_a_text(folder, numbered, kind, variant == "zip")
    path = folder / f"corpus.{kind}{'.gz' * (variant == 'gz')}"
    rows = ({"id": str(number), "year": text.year, "text": plain(text)} for number, text in numbered)
    if kind == "parquet":
        pd.DataFrame(rows).to_parquet(path)
        return path
    with (gzip.open if variant == "gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        if kind == "jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        elif kind == "vrt":
            file.writelines(_vrt(number, text) for number, text in numbered)
        elif kind == "conllu":
            file.writelines(_conllu(number, text, variant == "penn") for number, text in numbered)
        else:
            writer = csv.DictWriter(file, ["id", "year", "text"], delimiter={"csv": ",", "tsv": "\t"}[kind])
            writer.writeheader()
            writer.writerows(rows)
    return path


def plain(text):
    """A paragraph a sentence."""
    return "\n\n".join(" ".join(token.form for token in tokens) for tokens in text.sentences)


def _file_a_text(folder, numbered, kind, zipped):
    with ExitStack() as stack:
        archives = {}
        for number, text in numbered:
            name, decade = f"fic_{text.year}_{number}.txt", text.year // 10 * 10
            if kind == "txt":
                data = plain(text).encode()
            elif kind == "ccoha":
                sentences = ("".join(map(_ccoha_row, tokens)) + "<eos>\t<eos>\t<eos>\n" for tokens in text.sentences)
                data = f"@@{number}\t##\tfo\n{''.join(sentences)}".encode()
            else:
                data = _cp1252(f"@@{number}\t##\tfo\n" + "".join(f"{row}\r\n" for row in _coha_rows(text)))
            if not zipped:
                (folder / name).write_bytes(data)
                continue
            if decade not in archives:
                path = folder / {"ccoha": "cleaned_{}s.zip", "coha": "wlp_{}s_abc.zip", "txt": "{}s.zip"}[kind].format(
                    decade
                )
                archives[decade] = stack.enter_context(zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED))
            archives[decade].writestr(name, data)
    return folder


def _cp1252(text):
    return text.encode("cp1252", "xmlcharrefreplace")


@lru_cache(1 << 18)
def _ccoha_row(token):
    return f"{token.form}\t{token.lemma}\t{TAGS[token.word_class][0]}\n"


def _coha_rows(text):
    for tokens in text.sentences:
        yield from (_ccoha_row(token)[:-1] for token in tokens)
        if tokens[-1].form not in (".", "?", "!"):
            yield "<p>\t<p>\tnull"


def _coha_with_ids(folder, numbered, with_token_numbers):
    with (folder / "wlp.txt").open("wb") as file, (folder / "sources.txt").open("w") as sources:
        sources.write("textID\t# words\tgenre\tyear\ttitle\n")
        for number, text in numbered:
            sources.write(f"{number}\t{sum(map(len, text.sentences))}\tFIC\t{text.year}\tUntitled\n")
            for i, row in enumerate(_coha_rows(text)):
                file.write(_cp1252(f"{number}\t{i}\t{row}\r\n" if with_token_numbers else f"{number}\t{row}\r\n"))
    return folder


def _vrt(number, text):
    lines = [f'<text id="{number}" year="{text.year}">']
    for tokens in text.sentences:
        lines += [
            "<s>",
            *(f"{escape(f)}\t{TAGS[c][1]}\t{escape(lemma)}\t{escape(f)}" for f, lemma, c in tokens),
            "</s>",
        ]
    return "\n".join([*lines, "</text>\n"])


def _conllu(number, text, penn_only):
    lines = [f"# newdoc id = {number}", f"# date = {text.year}-06-15"]
    for tokens in text.sentences:
        lines.append("# text = " + " ".join(token.form for token in tokens))
        for i, (form, lemma, word_class) in enumerate(tokens, 1):
            _, _, penn, universal = TAGS[word_class]
            lines.append(f"{i}\t{form}\t{lemma}\t{'_' if penn_only else universal}\t{penn}\t_\t0\tdep\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"
