"""A trainer's Prometheus metrics."""

from prometheus_client import Counter, Gauge

from tidings.state.decisions import Decision

TRAININGS = Counter("tidings_trainings", "Trainings by this trainer.", ["outcome"])
IS_TRAINING = Gauge("tidings_training", "1 while this trainer is training.")
DUE = Gauge("tidings_next_training_timestamp_seconds", "When the next training is due; 0 is as soon as it can be.")
FINISHED = Gauge("tidings_last_training_timestamp_seconds", "When any trainer last finished a candidate.")
SECONDS = Gauge("tidings_last_training_seconds", "How long that took, up to its decision.")
WINDOW = Gauge("tidings_last_training_events", "What it was trained and tested on.", ["type"])
NDCG = Gauge("tidings_last_comparison_ndcg", "nDCG@10 in the latest comparison.", ["model"])

for _outcome in ("promoted", "declined", "failed"):  # so that the first of each shows as a rise
    TRAININGS.labels(_outcome)


def show_latest(decisions: list[Decision]) -> None:
    """From the kept decisions, so that a restart or a second trainer shows the same."""
    if trained := [(decision.at, decision.training) for decision in decisions if decision.training]:
        at, training = trained[-1]
        FINISHED.set(at)
        SECONDS.set(training.seconds)
        WINDOW.labels("article").set(training.articles)
        WINDOW.labels("interaction").set(training.interactions)
    if scores := [decision.scores for decision in decisions if decision.scores]:
        NDCG.labels("candidate").set(scores[-1].candidate)
        NDCG.labels("active").set(scores[-1].active)
