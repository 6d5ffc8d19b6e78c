"""Choosing the encoder that suits a site's language and readers."""

import logging
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from offline.content.ngrams import fit_ngrams
from offline.content.progress import progress
from offline.content.projection import principal_projection
from offline.content.reads import CoReadTrial, Histories
from offline.content.sentences import are_codes, open_sentence_encoder
from offline.settings import ENGLISH_MODEL, EncoderName, TrainSettings
from tidings.models.embedder import TextEncoder
from tidings.models.encoders.network_files import SentenceModelError
from tidings.models.encoders.sentence import SentenceEncoder
from tidings.models.encoders.topics import TopicEncoder

_TRIAL_READERS = 500
_TRIAL_CHARACTERS = 3_000_000
_NOT_ENGLISH = "the text is not English, so the sentence model is the multilingual one; "
_STANDARD_ERRORS = 2

logger = logging.getLogger(__name__)


class EncoderChoice(NamedTuple):
    encoder: EncoderName | Literal["given"]
    reason: str
    scores: Mapping[str, float] = {}


def choose_encoder(
    texts: Sequence[str], histories: Histories, lda: TopicEncoder, settings: TrainSettings, rng: np.random.Generator
) -> EncoderChoice:
    """In order of preference: sentence, n-grams, LDA. A later one must win the trial by more than chance would give."""
    sentence, remark = _sentence_encoder(texts, settings)
    trial = CoReadTrial.draw(histories, _TRIAL_READERS, rng)
    if trial is None:
        return EncoderChoice("sentence" if sentence else "ngrams", f"{remark}too few readers to compare encoders")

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
    return EncoderChoice(best, f"{remark}AUC on {len(trial.histories)} readers' next reads: {listed}", means)


def _sentence_encoder(texts: Sequence[str], settings: TrainSettings) -> tuple[SentenceEncoder | None, str]:
    """The encoder, and what there is to say of it. A model that the user named must load."""
    if settings.sentence_model != "auto":
        return open_sentence_encoder(texts, settings), ""
    if are_codes(texts):
        return None, "the texts are codes, not language; "
    try:
        encoder = open_sentence_encoder(texts, settings)
    except SentenceModelError as error:
        logger.warning("%s. Going on without the sentence encoder.", error)
        return None, "the sentence model is unavailable; "
    return encoder, "" if encoder.source == ENGLISH_MODEL else _NOT_ENGLISH
