"""Choosing the encoder that suits a site's language and readers."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from offline.content.corpus import sample
from offline.content.ngrams import fit_ngrams
from offline.content.progress import progress
from offline.content.projection import principal_projection
from offline.content.reads import CoReadTrial, Histories
from offline.settings import DEFAULT_SENTENCE_MODEL, EncoderName, TrainSettings
from tidings.models.embedder import TextEncoder
from tidings.models.encoders.sentence import SentenceEncoder, SentenceModelError
from tidings.models.encoders.text import words
from tidings.models.encoders.topics import TopicEncoder

_TRIAL_READERS = 500
_TRIAL_CHARACTERS = 3_000_000
_ENGLISH_SHARE = 0.75
_NOT_ENGLISH = "the text is not English, which the default sentence model needs"
_STANDARD_ERRORS = 2

logger = logging.getLogger(__name__)


class EncoderChoice(NamedTuple):
    encoder: EncoderName
    reason: str
    scores: Mapping[str, float] = {}


def choose_encoder(
    texts: Sequence[str], histories: Histories, lda: TopicEncoder, settings: TrainSettings, rng: np.random.Generator
) -> EncoderChoice:
    """In order of preference: sentence, n-grams, LDA. A later one must win the trial by more than chance would give."""
    sentence, obstacle = _sentence_encoder(texts, settings, rng)
    trial = CoReadTrial.draw(histories, _TRIAL_READERS, rng)
    if trial is None:
        return EncoderChoice("sentence" if sentence else "ngrams", f"{obstacle}too few readers to compare encoders")

    candidates: dict[EncoderName, TextEncoder | TopicEncoder] = {"sentence": sentence} if sentence else {}
    candidates |= {"ngrams": fit_ngrams(texts, rng, _TRIAL_CHARACTERS), "lda": lda}
    scores: dict[EncoderName, np.ndarray] = {}
    for name, encoder in progress("Comparing encoders", "encoders", candidates.items()):
        rows = encoder.encode([texts[article] for article in trial.articles])
        scores[name] = trial.scores(principal_projection(rows).apply(rows) if rows.any() else rows)
    best = next(iter(scores))
    for name in scores:
        gains = scores[name] - scores[best]
        if gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
            best = name
    means = {str(name): round(float(each.mean()), 3) for name, each in scores.items()}
    listed = ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
    return EncoderChoice(best, f"{obstacle}AUC on {len(trial.histories)} readers' next reads: {listed}", means)


def warn_of_language(texts: Sequence[str], settings: TrainSettings) -> None:
    """For `--encoder sentence`, which is obeyed whatever the language."""
    if settings.sentence_model == DEFAULT_SENTENCE_MODEL:
        encoder = SentenceEncoder.open(settings.sentence_model, settings.sentence_tokens)
        if encoder.familiar_share(_some_words(texts, np.random.default_rng(settings.seed))) < _ENGLISH_SHARE:
            logger.warning("Warning: %s; name another with --sentence-model, or use `--encoder ngrams`.", _NOT_ENGLISH)


def _sentence_encoder(
    texts: Sequence[str], settings: TrainSettings, rng: np.random.Generator
) -> tuple[SentenceEncoder | None, str]:
    """The encoder, or why there is none. A model that the user named is trusted with the language, and must load."""
    if settings.sentence_model != DEFAULT_SENTENCE_MODEL:
        return SentenceEncoder.open(settings.sentence_model, settings.sentence_tokens), ""
    some_words = _some_words(texts, rng)
    try:
        encoder = SentenceEncoder.open(settings.sentence_model, settings.sentence_tokens)
    except SentenceModelError as error:
        logger.warning("%s. Going on without the sentence encoder.", error)
        return None, "the sentence model is unavailable; "
    if encoder.familiar_share(some_words) < _ENGLISH_SHARE:
        return None, f"{_NOT_ENGLISH}; "
    return encoder, ""


def _some_words(texts: Sequence[str], rng: np.random.Generator) -> list[str]:
    return [word for text in sample(texts, 300, rng) for word in words(text)[:100]]
