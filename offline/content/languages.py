"""What training needs to know of a site's languages: their stop words, and where Chinese words end."""

import functools
from collections import Counter
from collections.abc import Sequence

import regex
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tidings.models.encoders.text import folded, words

# The library's English list is too wide for keywords: it has "world", "research" and "computer".
_ENGLISH = ENGLISH_STOP_WORDS | {
    "don",
    "didn",
    "doesn",
    "isn",
    "wasn",
    "aren",
    "haven",
    "couldn",
    "wouldn",
    "ve",
    "ll",
    "im",
}
_SAMPLE = 2000
_LEAST_SHARE, _LEAST_WORDS = 0.02, 5  # less is a coincidence, as English "war" and "die" are in the German list
_HAN, _KANA = regex.compile(r"\p{Han}+"), regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_JAPANESE_WORD = regex.compile(r"\p{Han}{2,}|[\p{Katakana}ー]{2,}")
_CHINESE_OR_JAPANESE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")


def stop_words(texts: Sequence[str]) -> frozenset[str]:
    """Those of English, which turns up everywhere, and of each other language that the texts are written in."""
    counts = Counter(word for text in texts[:: len(texts) // _SAMPLE + 1] for word in whole_words(text)[:200])
    found, least = frozenset(_ENGLISH), _LEAST_SHARE * counts.total()
    if has_chinese_or_japanese("".join(counts)):
        found |= listed_stop_words("zh")  # headlines have too few to be noticed
    lists = [listed_stop_words(language) for language in sorted(stopwordsiso.langs() - {"en"})]
    while True:
        # Related languages share many, so each list is judged by what the earlier ones left.
        met = [(counts.keys() & each) - found for each in lists]
        covered = [sum(map(counts.__getitem__, each)) if len(each) >= _LEAST_WORDS else 0 for each in met]
        if max(covered) <= least:
            return found
        found |= lists[covered.index(max(covered))]


@functools.cache
def listed_stop_words(language: str) -> frozenset[str]:
    """From the Stopwords ISO collection, by ISO 639-1 code, and spelled as `words` gives them."""
    return frozenset(part for entry in stopwordsiso.stopwords(language) for part in folded(entry).split("'") if part)


def has_chinese_or_japanese(text: str) -> bool:
    return bool(_CHINESE_OR_JAPANESE.search(text))


def whole_words(text: str) -> list[str]:
    """Like `words`, but Chinese is cut by jieba's dictionary, and Japanese where the script changes.

    >>> whole_words("GDP 国务院推动不动产登记")
    ['gdp', '国务院', '推动', '不动产', '登记']
    """
    if not has_chinese_or_japanese(text):
        return words(text)
    import rjieba  # loads its dictionary

    text = folded(text)
    if _KANA.search(text):
        found = _JAPANESE_WORD.findall(text)
    else:
        found = [word for run in _HAN.findall(text) for word in rjieba.cut(run) if len(word) > 1]
    return [*words(_CHINESE_OR_JAPANESE.sub(" ", text)), *found]
