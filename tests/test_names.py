import re

import pytest

from compound_drift.show import names
from compound_drift.show.style import compound_style
from compound_drift.study.feature_table import SETTING

CODES = re.compile(r"\b(comp|modif|cont|cos|nn|ADD|MULT|COMB|[lkh]\d+|ppmi|cooccurrence)\b")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (
            "BERT fine within cos-token cont-COMB l1",
            "likeness of sentence and both parts, sum plus product, by BERT "
            "(mean cosine of uses, layer 1, fine slices)",
        ),
        (
            "cooccurrence coarse across nn-share modif k100",
            "likeness of the modifier to itself a slice earlier, by co-occurrence counts "
            "(shared neighbours, 100 neighbours, coarse slices)",
        ),
        ("productivity fine within direct head", "productivity of the head (fine slices)"),
        ("mine fine within dice a-b x", "likeness of a-b, by mine (dice, x, fine slices)"),
    ],
)
def test_a_setting_in_words(code, words):
    setting = dict(zip(SETTING, code.split(), strict=False))
    assert (names.setting_in_words(setting), names.setting_code(setting)) == (words, code)


def test_every_setting_of_a_study_has_words_of_its_own(scoring):
    settings = scoring.features.table()[SETTING].drop_duplicates().to_dict("records")
    words = [names.setting_in_words(setting) for setting in settings]
    assert len(set(words)) == len(settings) > 300 and not any(map(CODES.search, words))


def test_no_two_compounds_of_a_plot_look_alike():
    styles = [compound_style(number) for number in range(72)]
    assert len({(style["color"], style["marker"]) for style in styles}) == 72
    assert len({style["marker"] for style in styles[:12]}) == 12
