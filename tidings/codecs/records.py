"""Turning the records of the input topics into events. Workers and the trainer must agree on this."""

from tidings.brokers.broker import Record
from tidings.engine.settings import DAY
from tidings.errors import BadEventError
from tidings.events import EARLIEST_TIME, IDENTITY_KINDS, Article, Interaction, convert, decode
from tidings.updates import deletion

LONGEST_EMBARGO = 365 * DAY
_MOST_CLOCK_SKEW, _MOST_REFRESH_LEAD = 60.0, 600.0


def sent_at(record: Record, wall: float) -> float:
    """The record's own time, unless its producer's clock is plainly wrong."""
    time = record.timestamp / 1000
    return time if EARLIEST_TIME <= time <= wall else wall


def article_in(record: Record, sent: float, dropped: dict[str, str]) -> Article:
    """`dropped` gets the causes of the ill-formed fields that were left out."""
    if record.value is None:
        key = record.key.decode(errors="replace") if record.key else None
        return deletion(convert({"article_id": key}, Article).article_id)
    article = decode(record.value, Article, dropped)
    if len(article.given()) == 1:
        raise BadEventError("Object missing required field `title`, or another to update; use `clear` to unset one")
    if (article.published_at or 0) > sent + LONGEST_EMBARGO:
        raise BadEventError("Expected a time less than a year ahead - at `$.published_at`")
    if (article.refreshed_at or 0) > sent + _MOST_REFRESH_LEAD:  # each edit that repeated it would be a refresh
        article.refreshed_at, dropped["refreshed_at"] = None, "Expected a time that has come - at `$.refreshed_at`"
    elif article.refreshed_at:  # from a fast clock, it would be offered again to those who have just read it
        article.refreshed_at = min(article.refreshed_at, sent)
    return article


def interaction_in(record: Record, sent: float, dropped: dict[str, str]) -> Interaction:
    """Nothing happens after it is reported, so one that is dated later counts as undated, and gets the time `sent`."""
    interaction = decode(record.value or b"", Interaction, dropped)
    if interaction.at is None or interaction.at > sent + _MOST_CLOCK_SKEW:
        interaction.at = sent
    elif interaction.kind in IDENTITY_KINDS:  # from a fast clock, it would outlast later choices and an erasure
        interaction.at = min(interaction.at, sent)
    return interaction
