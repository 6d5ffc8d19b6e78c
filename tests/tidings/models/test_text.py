import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.models.encoders.text import MAX_CHARACTERS, gist, ngrams, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rates RISE, a lot", ["rates", "rise", "lot"]),
        ("<p>Fish &amp; chips</p> [menu](https://example.org/a_b)", ["fish", "chips", "menu"]),
        ("Straße in Ko\u0308ln", ["strasse", "in", "köln"]),
        ("Новости дня", ["новости", "дня"]),
        ("हिंदी समाचार", ["हिंदी", "समाचार"]),
        ("ＧＤＰ增长快，涨", ["gdp", "增长", "长快", "涨"]),
        ("ニュース", ["ニュ", "ュー", "ース"]),
        ("ข่าว", ["ข่", "่า", "าว"]),
    ],
)
def test_words_of_any_script(text, expected):
    assert words(text) == expected


@given(st.text(st.characters(codec="ascii", exclude_characters="&"), max_size=60))
def test_the_ascii_shortcut_finds_the_same_words(text):
    assert [*words(text), "été"] == words(f"{text} été")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The rates, the rates!", "The rates, the rates!"),
        (
            "Rates rise\nThe Bank said: <b>rates</b> and the bank's fees rise.\nAgain",
            "Rates rise\nBank said fees Again",
        ),
        ("加息\n央行宣布，利率上调。", "加息\n央行宣布 利率上调"),
    ],
)
def test_the_gist_is_the_title_and_each_new_word_of_the_body(text, expected):
    assert gist(text, {"the", "and"}) == expected


def test_ngrams():
    assert ngrams("Rates 加息") == [" rat", "rate", "ates", "tes ", "加", "息", "加息"]


def test_only_the_opening_is_read():
    assert words("go " * MAX_CHARACTERS) == words("go " * (MAX_CHARACTERS // 3 + 1))
