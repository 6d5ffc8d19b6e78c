from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from offline.content import fit_content
from offline.content.languages import stop_words, whole_words
from offline.settings import ENGLISH_MODEL, MULTILINGUAL_MODEL, TrainSettings
from tidings.events import Article
from tidings.models.encoders.sentence import SentenceEncoder

DANISH = [
    "Jeg er ikke glad for renten på boliglån",
    "Banken har hævet renten efter mødet",
    "Hun vil have et boliglån med lav rente",
    "Holdet vandt kampen på et sent mål",
    "Træneren er ikke tilfreds med kampen",
    "Han scorede to mål for holdet",
]
RUSSIAN = ["Как банк поднял ставку и что это значит для нас", "Он не был на матче, но все уже знают счёт"]
CHINESE = [
    "国务院推动不动产登记",
    "不动产登记我们已经开始",
    "国务院讨论不动产",
    "乌克兰局势紧张",
    "俄罗斯进入乌克兰",
    "我们关注乌克兰",
]


def titled(titles):
    return [Article(str(number), title) for number, title in enumerate(titles)]


def keywords_of(titles):
    model = fit_content(titled(titles), [], TrainSettings(encoder="ngrams"))
    return {word for keywords in model.keywords for word in keywords}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ＧＤＰ：国务院推动不动产登记", ["gdp", "国务院", "推动", "不动产", "登记"]),
        ("日本銀行のニュースです", ["日本銀行", "ニュース"]),
        ("Renten stiger", ["renten", "stiger"]),
    ],
)
def test_whole_words(text, expected):
    assert whole_words(text) == expected


def test_each_language_of_a_site_loses_its_stop_words_and_no_other():
    assert {"the", "på", "jeg", "как"} <= stop_words(DANISH + RUSSIAN)
    assert not {"war", "die", "world", "på"} & stop_words(["Men die in the war", "The world at war"])


def test_danish_keywords_have_no_stop_words():
    found = keywords_of(DANISH)
    assert {"boliglån", "kampen"} <= found
    assert not {"på", "jeg", "ikke", "er", "med", "et"} & found


def test_chinese_keywords_are_whole_words():
    found = keywords_of(CHINESE)
    assert {"不动产", "国务院", "乌克兰"} <= found
    assert not {"动产", "务院", "克兰", "我们"} & found


@pytest.mark.parametrize(("titles", "unseen"), [(DANISH, "Fodboldspilleren blev skadet"), (CHINESE, "基辅发生冲突")])
@pytest.mark.parametrize("encoder", ["auto", "sentence"])
def test_other_languages_get_the_multilingual_model(titles, unseen, encoder):
    """The unseen title is on the second subject, and shares no word with it."""
    model = fit_content(titled(titles), [], TrainSettings(encoder=encoder))
    assert (model.embedder.encoder.source, model.duplicate_similarity) == (MULTILINGUAL_MODEL, 0.95)
    closeness = model.embed(titles).vectors @ model.embed([unseen]).vectors[0]
    assert closeness[3:].min() > closeness[:3].max()


@pytest.mark.parametrize(("name", "bar"), [(ENGLISH_MODEL, 0.85), (MULTILINGUAL_MODEL, 0.95)])
def test_a_local_copy_of_a_model_gets_that_models_duplicate_bar(name, bar):
    SentenceEncoder.open(name, 64)
    folder = Path(try_to_load_from_cache(name, "tokenizer.json")).parent
    model = fit_content(titled(DANISH), [], TrainSettings(encoder="sentence", sentence_model=str(folder)))
    assert model.duplicate_similarity == bar
