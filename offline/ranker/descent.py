"""Fits the network by listwise softmax, as a correction to weights that already work."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from offline.content.progress import progress
from offline.ranker.examples import Examples
from tidings.engine.jit.kernel import Array
from tidings.engine.ranking.network import LINEAR, UNBOUNDED, UNITS, Network
from tidings.engine.ranking.signals import COUNTS, FEATURE_COUNT, READER_START
from tidings.engine.weightings import ndcg_at

LEAST_EXAMPLES = 200
HELD_OUT_SHARE, MOST_HELD_OUT = 0.15, 8000
STANDARD_ERRORS = 1.64  # by which a learned network must lead
PENALTIES = (15.0, 70.0)  # on the squared correction, against the summed loss: more examples outweigh it more
BATCH, PASSES, LEAST_STEPS, TRIAL_STEPS, MOST_STEPS = 128, 10, 200, 800, 5000
DISTILLATION_PENALTY, DISTILLATION_SPEED = 0.5, 2  # an ensemble's scores hold little noise, so may be followed closely
FIRST_WEIGHT = 0.1
LEAST_SPREAD = 0.1
_SPREAD_SAMPLE = 8000


class FitSchedule(NamedTuple):
    rate: float
    recency: float  # an example's chance to be drawn is its position to this power
    ensemble_size: int = 0  # so many networks are fitted and then distilled into one, which varies less with the seed


class Fit(NamedTuple):
    network: Network | None
    """None unless it clearly beats the base on the latest examples."""
    trial: Network
    """Fitted without those examples."""
    latest: Examples


def improve(base: Network, examples: Examples, schedule: FitSchedule, rng: np.random.Generator) -> Fit | None:
    """A correction of the linear `base`, or None if there are too few examples to tell."""
    count = len(examples.offsets)
    if count < LEAST_EXAMPLES:
        return None
    cut = count - min(int(count * HELD_OUT_SHARE), MOST_HELD_OUT)
    earlier, later = examples.only(slice(cut)), examples.only(slice(cut, None))
    trials = {penalty: _fit(base, earlier, schedule, penalty, TRIAL_STEPS, rng) for penalty in PENALTIES}
    losses = {penalty: _losses(trial, later) for penalty, trial in trials.items()}
    penalty = min(losses, key=lambda penalty: losses[penalty].mean())
    gains = _losses(base, later) - losses[penalty]
    if gains.mean() <= STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)):
        return Fit(None, trials[penalty], later)
    if not schedule.ensemble_size:
        return Fit(_fit(base, examples, schedule, penalty, MOST_STEPS, rng), trials[penalty], later)
    ensemble = [_fit(base, examples, schedule, min(PENALTIES), MOST_STEPS, rng) for _ in range(schedule.ensemble_size)]
    faster = schedule._replace(rate=DISTILLATION_SPEED * schedule.rate)
    return Fit(_fit(base, examples, faster, DISTILLATION_PENALTY, MOST_STEPS, rng, ensemble), trials[penalty], later)


def estimated_ndcg(network: Network, examples: Examples) -> Array:
    """Each of the sampled rivals stands for as many as its offset says."""
    scores = network.score(examples.features)
    return ndcg_at((np.exp(examples.offsets) * (scores >= scores[:, :1]))[:, 1:].sum(axis=1).round())


def _losses(network: Network, examples: Examples) -> Array:
    losses: Array = -log_softmax(network.score(examples.features) + examples.offsets, axis=1)[:, 0]
    return losses


def _fit(
    base: Network,
    examples: Examples,
    schedule: FitSchedule,
    penalty: float,
    most_steps: int,
    rng: np.random.Generator,
    ensemble: Sequence[Network] = (),
) -> Network:
    """Adam, on a correction that sees standardised features."""
    count = len(examples.offsets)
    mean, scale = _standard(examples.only(slice(None, None, count // _SPREAD_SAMPLE + 1)))
    ranges = np.where(scale[:, None] > 0, _ranges(examples), base.ranges)
    correction = Network(*map(np.zeros_like, base))
    correction.weights[:, np.arange(UNITS) != LINEAR] = rng.normal(0, FIRST_WEIGHT, (FEATURE_COUNT, UNITS - 1))
    moments = [np.zeros((2, *part.shape), np.float32) for part in correction[:3]]

    def corrected() -> Network:
        weights = correction.weights * scale[:, None]
        return Network(
            base.weights + weights, correction.bias - mean @ weights, base.output + correction.output, ranges
        )

    steps = min(max(PASSES * count // BATCH, LEAST_STEPS), most_steps)
    for step in progress("Fitting the ranker", "steps", range(1, steps + 1)):
        drawn = (count * rng.power(1 + schedule.recency, BATCH)).astype(int).clip(max=count - 1)
        slopes = _gradient(corrected(), examples.only(drawn), ensemble)
        slopes.weights[:] = (slopes.weights - np.outer(mean, slopes.bias)) * scale[:, None]
        for part, slope, (first, second) in zip(correction[:3], slopes[:3], moments, strict=True):
            slope += penalty / count * part
            first += 0.1 * (slope - first)
            second += 0.01 * (slope * slope - second)
            part -= schedule.rate * (1 - step / steps) * first / (np.sqrt(second / (1 - 0.99**step)) + 1e-8)
            part[np.abs(part) < 1e-9] = 0  # denormal numbers are a hundred times slower
    return corrected()


def _standard(examples: Examples) -> tuple[Array, Array]:
    """Each feature's mean and scale. One that never tells candidates apart gets no scale, so keeps its base weight."""
    features, is_real = examples.features.astype(np.float32), np.isfinite(examples.offsets)
    real = features[is_real].astype(np.float64)
    varies = np.abs(features - features[:, :1])[is_real].max(axis=0) > 0
    varies[READER_START:] = np.ptp(real[:, READER_START:], axis=0) > 0
    return real.mean(axis=0).astype(np.float32), (varies / np.maximum(real.std(axis=0), LEAST_SPREAD)).astype("f4")


def _ranges(examples: Examples) -> Array:
    sample = examples.only(slice(None, None, len(examples.offsets) // _SPREAD_SAMPLE + 1))
    real = sample.features[np.isfinite(sample.offsets)].astype(np.float32)
    ranges = np.stack([real.min(axis=0), real.max(axis=0)], axis=1)
    ranges[list(COUNTS), 1] = UNBOUNDED
    return ranges


def _gradient(network: Network, batch: Examples, ensemble: Sequence[Network] = ()) -> Network:
    """Of the cross-entropy with what the reader chose or, in distillation, with what the ensemble expects."""
    features = batch.features.reshape(-1, FEATURE_COUNT).astype(np.float32)
    hidden = network.hidden(features)
    errors = softmax((hidden @ network.output).reshape(batch.offsets.shape) + batch.offsets, axis=1)
    if ensemble:
        targets = np.mean([member.score(features) for member in ensemble], axis=0)
        errors -= softmax(targets.reshape(batch.offsets.shape) + batch.offsets, axis=1)
    else:
        errors[:, 0] -= 1
    errors = errors.ravel() / len(batch.offsets)
    by_output = errors @ hidden
    by_output[LINEAR] = 0
    is_active = (hidden > 0).astype(np.float32)
    is_active[:, LINEAR] = 1
    by_bias = errors @ is_active * network.output
    is_active *= errors[:, None]
    return Network(features.T @ is_active * network.output, by_bias, by_output, network.ranges)
