"""A made-up corpus with a planted drift, and a tiny transformer that knows its words. For tests only.

Every word belongs to one theme. A literal compound is always used with its constituents' theme. A drifting one moves
to another theme over the decades, grows rarer, and its constituents start no new compounds.
"""

import itertools

import numpy as np
from corpus_files import Text, sentence, write_corpus

YEARS = range(1900, 1960, 10)
THEMES, COMPOUNDS = 4, 24
SYLLABLES = ["".join(letters) for letters in itertools.product("bdfgklmnprst", "aeiou")]
CONTEXTS = [[f"{SYLLABLES[theme]}{SYLLABLES[10 + i]}x" for i in range(10)] for theme in range(THEMES)]
NAMES = [f"{SYLLABLES[i]}mod {SYLLABLES[i]}head" for i in range(COMPOUNDS)]
THEME_OF = {name: i // 2 % THEMES for i, name in enumerate(NAMES)}
DRIFTING, LITERAL = NAMES[::2], NAMES[1::2]
# The three ratings differ, so that mixing them up shows: the head's is the reverse, and the modifier's unrelated.
LITERAL_MODIFIER = NAMES[: COMPOUNDS // 2]
# In the corpus but not in the study's list.
UNLISTED_DRIFTING, UNLISTED_LITERAL, RARE = "zumod zuhead", "zomod zohead", "zimod zihead"
THEME_OF |= {UNLISTED_DRIFTING: 0, UNLISTED_LITERAL: 1}
HOSTILE = "<script>alert(1)</script>"

SLICES = "[slices]\nstart = 1900\nend = 1959\n"
COUNTS = "[frequency]\n[productivity]\n[cooccurrence]\nneighbours = [5, 20]\nstop_contexts = 0\nmin_context_count = 5\n"
WORD2VEC = "[word2vec]\nruns = 2\nneighbours = [5]\ndimensions = 20\nepochs = 10\n"
FURTHER = "[ppmi]\n[word2vec_centred]\n[topics]\nmax_edges = 2500\n"
TRANSFORMER = '[transformers]\nmodels = ["tiny"]\nmax_occurrences = 4\n'
QUICK = "[classification]\nrepeats = 2\n[paraphrases]\nrepeats = 2\n[selection]\nbootstraps = 50\npermutations = 2\n"
# The judge is a large model, and knows none of these words.
QUICK += "[report]\nhistories = false\n"
CONTROLS = '[controls]\nretrain = ["cooccurrence", "word2vec", "transformers"]\n'


def texts():
    rng = np.random.default_rng(0)

    def around(words, theme):
        contexts = [f"{word}/{'NVJ'[CONTEXTS[theme].index(word) % 3]}" for word in rng.choice(CONTEXTS[theme], 6)]
        return sentence(f"{' the '.join(contexts[:3])} a {words} and {' to '.join(contexts[3:])} .")

    for step, year in enumerate(YEARS):
        for name, theme in THEME_OF.items():
            modifier, head = name.split()
            drifts = name in (*DRIFTING, UNLISTED_DRIFTING)
            moved = rng.random(10 - step if drifts else 10) < drifts * step / 4
            uses = [around(f"{modifier}/N {head}/N", (theme + away) % THEMES) for away in moved]
            parts = [around(f"{word}/N", theme) for word in (modifier, head) for _ in range(6)]
            family = [] if drifts else CONTEXTS[theme][:step]
            parts += [around(f"{modifier}/N {word}/N , {word}/N {head}/N", theme) for word in family]
            parts += [around(f"{head}/N of the {modifier}/N", theme)]
            yield from (Text(year + 1, uses), Text(year + 2, parts))
    hostile = [*sentence("zimod/N zihead/N"), sentence("x")[0]._replace(form=HOSTILE), *sentence(".")]
    yield Text(1901, [hostile])


def write_ratings(path, names=NAMES):
    rng = np.random.default_rng(1)
    highs = [LITERAL, LITERAL_MODIFIER, DRIFTING]
    rows = [[name, *np.round(rng.random(3) + [4 * (name in high) for high in highs], 2)] for name in names]
    header = ["compound", "compound_mean", "modifier_mean", "head_mean"]
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in [header, *rows]))


def tiny_bert(folder, words, tokenizer=True, lower_case=True, themes=None, pooler=True, layers=2):
    """Random weights. With `themes`, word -> number, words of one theme get like embeddings."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = "abcdefghijklmnopqrstuvwxyz"
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *(f"##{c}" for c in letters)]
    vocabulary = {word: number for number, word in enumerate(dict.fromkeys(vocabulary))}
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": layers, "num_attention_heads": 2, "intermediate_size": 16}
    model = BertModel(BertConfig(vocab_size=len(vocabulary), **sizes), add_pooling_layer=pooler)
    for word, theme in (themes or {}).items():
        model.embeddings.word_embeddings.weight.data[vocabulary[word], theme] += 0.5
    model.save_pretrained(folder)
    if tokenizer:
        BertTokenizer(vocabulary, do_lower_case=lower_case).save_pretrained(folder)
    return folder


def write_inputs(folder):
    write_corpus(folder, texts(), "conllu")
    write_ratings(folder / "ratings.tsv")
    themes = {word: theme for theme, words in enumerate(CONTEXTS) for word in words}
    themes |= {word: theme for name, theme in THEME_OF.items() for word in name.split()}
    tiny_bert(folder / "tiny", [*themes, "the", "and", "to", "of"], themes=themes)


def write_study(path, inputs, tables, targets="ratings.tsv", top=""):
    corpus, listed = (inputs / "conllu" / "corpus.conllu").as_posix(), (inputs / targets).as_posix()
    text = f'name = "planted"\n{top}[corpus]\npath = "{corpus}"\n[targets]\npath = "{listed}"\nclass_size = 12\n'
    path.write_text(text + SLICES + QUICK + tables)
    return path
