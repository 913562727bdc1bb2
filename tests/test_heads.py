"""Our tagger's slips in raw text cost no use, and a verb still heads no compound."""

import pytest
from corpus_files import sentence
from test_search import found_in

from compound_drift.text.language.heads import is_noun_phrase
from compound_drift.text.language.tags import Word

USES = [
    ("oil well", "He knew the oil well was dry."),
    ("gold mine", "The gold mine is rich."),
    ("gold mine", "They found a gold mine."),
    ("gold mine", "A gold mine!"),
    ("book fair", "We met at the book fair in May."),
    ("oil well", "The oil well ran dry."),
    ("chapter seven", "It is told in chapter seven."),
    ("tin can", "The tin can is empty."),
    ("mile run", "She won the mile run easily."),
    ("level crossing", "He stopped at the level crossing."),
    ("price increase", "Price increases for flour were small."),
    ("tax cut", "They voted for the tax cut."),
    ("tea rose", "The tea rose is in flower."),
    ("chain saw", "He bought a chain saw."),
    ("double cross", "It was a double-cross."),
    ("lime kiln", "The lime kiln in the hills."),
    ("dog sled", "The dog sled on the ice."),
    ("whale harpoon", "The whale harpoon in the boat."),
    ("dinner gong", "At last the dinner gong in the hall!"),
    ("oil well", "They drilled the oil well before winter."),
    ("oil well", "Drill an oil well in Texas."),
    ("oil well", "It was a dry oil well."),
    ("oil well", "The oil well served the town."),
    ("village well", "He went to the village well."),
    ("chair back", "She gripped the chair back."),
    ("chair back", "He held the chair back of carved oak."),
    ("family home", "They sold the family home."),
    ("family home", "When the family home burned, they left."),
    ("family home", "They drove to the family home."),
    ("whisky still", "A whisky still stood in the barn."),
    ("paper round", "He got a paper round."),
]
VERBS = [
    ("sun rose", "the sun rose"),
    ("sun rose", "The sun rose."),
    ("sun rose", "The sun rose over the hills."),
    ("sun rose", "When the sun rose, we left."),
    ("sun rose", "As the sun rose the men left."),
    ("sun rose", "We slept, and the sun rose."),
    ("sun set", "The sun set behind the hill."),
    ("sun rise", "The sun rises in the east."),
    ("tin can", "The tin can be melted."),
    ("man saw", "The man saw the ship."),
    ("black mail", "They tried to blackmail him."),
]
ADVERBS = [
    ("oil well", "Stir the oil well before use."),
    ("oil well", "Heat oil well."),
    ("oil well", "Keep the oil well covered."),
    ("oil well", "He likes this oil well enough."),
    ("ink well", "Shake the black ink well and pour it."),
    ("village well", "He knew the village well."),
    ("chair back", "She pulled the chair back."),
    ("horse back", "Give him the horse back."),
    ("family home", "They took the family home."),
    ("water still", "Hold the water still."),
    ("water still", "The water still runs."),
    ("goose down", "He shot the goose down."),
    ("country well", "He knew all the country well."),
    ("oil well", "Keep the oil well away from the fire."),
    ("oil well", "The engine burns oil well."),
    ("paper round", "It had a frill of paper round it."),
]


@pytest.mark.parametrize(("compound", "text"), ADVERBS)
def test_an_object_and_an_adverb_are_none(tmp_path, compound, text):
    found = found_in(tmp_path, text, compound)
    assert (found.counts, found.missed["reason"].tolist()) == ([], ["its second word reads as an adverb"])


@pytest.mark.parametrize(("compound", "text"), USES)
def test_a_noun_phrase_is_a_use_whatever_its_tag(tmp_path, compound, text):
    assert found_in(tmp_path, text, compound).counts == [(compound, 1900, 1)]


@pytest.mark.parametrize(("compound", "text"), VERBS)
def test_a_subject_and_its_verb_are_none(tmp_path, compound, text):
    found = found_in(tmp_path, text, compound)
    assert (found.counts, found.missed["count"].tolist()) == ([], [1])


@pytest.mark.parametrize(
    ("text", "is_noun"),
    [
        ("let/V the | water/N fall/V | .", False),
        ("we heard/V/hear the | bell/N ring/V | .", False),
        ("we saw/V/see a | home/N run/V | .", True),
        ("we saw/V/see a | man/N crossing/V/cross | the road/N", False),
        ("in a | pass/N crossing/V/cross | the men/N met/V/meet", True),
        ("a | bell/N rings/V/ring | .", False),
        ("those | air/N strikes/V/strike | .", True),
    ],
)
def test_a_head_that_is_tagged_as_a_verb(text, is_noun):
    assert is_noun_phrase(*([Word(*token) for token in sentence(part)] for part in text.split("|"))) == is_noun
