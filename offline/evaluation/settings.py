"""What can be set about an evaluation."""

from collections.abc import Collection
from typing import Annotated

from msgspec import Meta

from tidings.errors import TidingsError
from tidings.settings import Settings


class EvaluateSettings(Settings, frozen=True, kw_only=True):
    compare: Annotated[
        str,
        Meta(
            description="Models to train, such as 'learned,lda+kmeans': the learned recipe, or the paper's with an "
            "encoder and a clusterer. By default the learned recipe and the paper's four pairs."
        ),
    ] = ""
    protocols: Annotated[
        str, Meta(description="Any of paper, replay, sessions and impressions; by default all but sessions.")
    ] = ""
    max_requests: Annotated[int, Meta(ge=1, le=100_000, description="Most requests in one protocol.")] = 10_000
    own_articles: Annotated[
        int, Meta(ge=1, le=1000, description="In the paper's protocol, a reader's own articles in each list.")
    ] = 30
    other_articles: Annotated[
        int, Meta(ge=1, le=9000, description="In the paper's protocol, other articles in each list.")
    ] = 200


def chosen(names: str, allowed: Collection[str], flag: str) -> list[str]:
    """The distinct names in a comma-separated setting."""
    given = list(dict.fromkeys(names.lower().replace(",", " ").split()))
    if unknown := [name for name in given if name not in allowed]:
        raise TidingsError(f"{flag} does not know {unknown[0]!r:.60}; choose from {', '.join(allowed)}")
    return given
