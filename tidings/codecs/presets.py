"""Mappings for the events of common analytics pipelines."""

from msgspec.structs import replace

from tidings.codecs.sources import Source
from tidings.words import SKIP

OTHER_WORDS = "*"

PRESETS = {
    "segment": Source(
        topic="segment",
        skip="!(userId || anonymousId)",
        fields={
            "user_id": "userId || anonymousId",
            "previous_id": "previousId || anonymousId",
            "article_id": "properties.article_id",
            "url": "properties.url || context.page.url",
            "kind": "type == 'track' && event || type",
            "at": "timestamp || receivedAt",
            "request_id": "properties.request_id",
            "context": {
                "region": "context.location.region",
                "device": "context.device.type",
                "medium": "context.campaign.medium",
            },
        },
        kinds={"page": "click", "screen": "click", "identify": "identify", "alias": "identify", OTHER_WORDS: SKIP},
    ),
    "snowplow": Source(
        topic="snowplow",
        format="snowplow",
        skip="!(user_id || domain_userid) || contexts_com_iab_snowplow_spiders_and_robots_1[0].spiderOrRobot",
        fields={
            "user_id": "user_id || domain_userid",
            "previous_id": "domain_userid",
            "url": "page_url",
            "kind": "se_action || event_name || event",
            "at": "derived_tstamp || collector_tstamp",
            "context": {
                "region": "geo_region_name",
                "device": "contexts_nl_basjes_yauaa_context_1[0].deviceClass || dvce_type",
                "medium": "refr_medium",
            },
        },
        kinds={"page_view": "click", OTHER_WORDS: SKIP},
    ),
}


def with_preset(source: Source) -> Source:
    """The source's fields and kinds replace the preset's one by one, and a record is passed over if either says so."""
    if source.preset is None:
        return source
    preset = PRESETS[source.preset]
    fields = preset.fields | source.fields
    for name, ours in preset.fields.items():
        if isinstance(ours, dict) and isinstance(theirs := fields[name], dict):
            fields[name] = ours | theirs
    return replace(
        source,
        format=source.format or preset.format,
        skip=f"({preset.skip}) || ({source.skip})" if source.skip else preset.skip,
        fields=fields,
        kinds=preset.kinds | source.kinds,
    )
