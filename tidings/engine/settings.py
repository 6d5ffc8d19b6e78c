"""What an operator can change about state and lists."""

from typing import Annotated
from zoneinfo import ZoneInfo

from msgspec import Meta

from tidings.settings import Settings

MINUTE, HOUR, DAY = 60.0, 3600.0, 86_400.0


class EngineSettings(Settings, frozen=True, kw_only=True):
    retention_days: Annotated[
        float, Meta(ge=1, le=36_500, description="Days that reads, idle readers and idle articles are kept.")
    ] = 90
    max_reads: Annotated[int, Meta(ge=1, le=60_000, description="Most articles in one reader's history.")] = 5000
    max_articles: Annotated[int, Meta(ge=100, description="Most articles in the catalogue.")] = 1_000_000
    archive_articles: Annotated[
        int, Meta(ge=0, description="Articles idle past retention stay while the catalogue is no larger than this.")
    ] = 50_000
    list_length: Annotated[int, Meta(ge=1, le=1000, description="Items in a list, unless a request says.")] = 10
    distinct_stories: Annotated[bool, Meta(description="Keep near-duplicate stories out of one list.")] = True
    cluster_share: Annotated[
        float, Meta(gt=0, le=1, description="Most of a list that one cluster fills while good alternatives exist.")
    ] = 0.7
    explore_share: Annotated[
        float, Meta(ge=0, le=1, description="Share of a list kept for fresh, unread articles that match the reader.")
    ] = 0.1
    site_time_zone: Annotated[str, Meta(description="Where the days of the results begin, such as Europe/Oslo.")] = (
        "UTC"
    )
    explain: Annotated[bool, Meta(description="Give each item of an emitted list its reasons.")] = False

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.site_time_zone)
        except (KeyError, ValueError, OSError):
            raise ValueError("`site_time_zone` is a name such as Europe/Oslo") from None

    @property
    def retention(self) -> float:
        return self.retention_days * DAY
