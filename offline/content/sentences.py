"""Choosing the sentence model that suits a site's language."""

from collections.abc import Sequence

from offline.content.languages import listed_stop_words, stop_words
from offline.settings import ENGLISH_MODEL, MULTILINGUAL_MODEL, TrainSettings
from tidings.models.encoders.sentence import SentenceEncoder
from tidings.models.encoders.text import words

_SAMPLE = 300
_ENGLISH_SHARE = 0.75
_FOREIGN_WORDS = ("regering", "gobierno", "pemerintah", "правительство", "الحكومة", "सरकार")


def open_sentence_encoder(texts: Sequence[str], settings: TrainSettings) -> SentenceEncoder:
    """The English model is half the work of the multilingual one, so it reads whatever it knows the words of."""
    source, skipped = settings.sentence_model, stop_words(texts)
    if source == "auto":
        familiar = SentenceEncoder.open(ENGLISH_MODEL, settings.sentence_tokens).familiar_share(_some_words(texts))
        source = ENGLISH_MODEL if familiar >= _ENGLISH_SHARE else MULTILINGUAL_MODEL
    if source == ENGLISH_MODEL:
        skipped |= listed_stop_words("en")  # this wider list saves an eighth of the tokens
    return SentenceEncoder.open(source, settings.sentence_tokens, skipped)


def is_multilingual(encoder: SentenceEncoder) -> bool:
    """By the words that it knows, since a copy of a model may go by any name."""
    return encoder.familiar_share(_FOREIGN_WORDS) >= 0.5


def are_codes(texts: Sequence[str]) -> bool:
    """Whether most words have digits, as when ids or digests stand in for titles."""
    some = _some_words(texts)
    return sum(any(map(str.isdigit, word)) for word in some) > len(some) / 2


def _some_words(texts: Sequence[str]) -> list[str]:
    return [word for text in texts[:: len(texts) // _SAMPLE + 1] for word in words(text)[:100]]
