"""Turning the records of the input topics into events. Workers and the trainer must agree on this."""

from tidings.brokers.broker import Record
from tidings.engine.settings import DAY
from tidings.errors import BadEventError
from tidings.events import EARLIEST_TIME, Article, Interaction, convert, decode

LONGEST_EMBARGO = 365 * DAY
MOST_CLOCK_ERROR = DAY


def sent_at(record: Record, wall: float) -> float:
    """The record's own time, unless its producer's clock is plainly wrong."""
    time = record.timestamp / 1000
    return time if EARLIEST_TIME <= time <= wall else wall


def article_in(record: Record, sent: float) -> Article:
    if record.value is None:
        key = record.key.decode(errors="replace") if record.key else None
        return convert({"article_id": key, "withdrawn": True}, Article)
    article = decode(record.value, Article)
    if len(article.given()) == 1:
        raise BadEventError("Object missing required field `title`")
    if (article.published_at or 0) > sent + LONGEST_EMBARGO:
        raise BadEventError("Expected a time less than a year ahead - at `$.published_at`")
    return article


def interaction_in(record: Record, sent: float) -> Interaction:
    interaction = decode(record.value or b"", Interaction)
    if interaction.at is None:
        interaction.at = sent
    elif interaction.at > sent + MOST_CLOCK_ERROR:
        raise BadEventError("Expected a time less than a day ahead - at `$.at`")
    return interaction
