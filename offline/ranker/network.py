"""Fits the network by listwise softmax, as a correction to the built-in weights."""

import numpy as np

from offline.content.progress import progress
from offline.ranker.examples import Examples
from tidings.engine.kernel import Array

UNITS, BATCH, STEPS, RATE, PRIOR = 16, 64, 3000, 0.01, 10.0
LEAST_CHOICES = 200


def fit_network(examples: Examples, built_in: Array, is_used: Array, rng: np.random.Generator) -> dict[str, Array]:
    built_in = built_in * is_used
    features, count = examples.features, len(examples.features)
    if count < LEAST_CHOICES:
        return {"linear": built_in}
    sample = features[:: count // 2000 + 1][np.isfinite(examples.offsets[:: count // 2000 + 1])].astype(float)
    mean, spread = sample.mean(axis=0).astype(np.float32), sample.std(axis=0).astype(np.float32)
    scale = np.where(is_used & (spread > 1e-4), 1 / np.maximum(spread, 0.05), 0).astype(np.float32)
    base = examples.offsets + features @ built_in
    shapes = [(len(mean),), (len(mean), UNITS), (UNITS,), (UNITS,)]
    linear, hidden, bias, output = weights = [np.zeros(shape, np.float32) for shape in shapes]
    hidden += rng.normal(0, 0.15, hidden.shape)
    moments = [(np.zeros_like(weight), np.zeros_like(weight)) for weight in weights]
    for step in progress("Fitting the ranker", "steps", range(1, STEPS + 1)):
        batch = rng.integers(count, size=BATCH)
        x = ((features[batch] - mean) * scale).reshape(-1, len(mean))
        active = np.maximum(x @ hidden + bias, 0)
        scores = base[batch] + (x @ linear + active @ output).reshape(BATCH, -1)
        errors = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[:, 0] -= 1
        errors = errors.ravel() / BATCH
        back = (active > 0) * errors[:, None] * output
        gradients = (errors @ x, x.T @ back, back.sum(axis=0), errors @ active)
        for weight, gradient, (first, second) in zip(weights, gradients, moments, strict=True):
            gradient += PRIOR / count * weight
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            weight -= RATE * (1 - step / STEPS) * first / (np.sqrt(second / (1 - 0.99**step)) + 1e-8)
    plain = hidden.T * scale
    return {"linear": built_in + linear * scale, "hidden": plain, "bias": bias - plain @ mean, "output": output}
