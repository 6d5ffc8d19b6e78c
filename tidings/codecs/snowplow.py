"""Snowplow's enriched events: a line of tab-separated values, or the flat JSON that Snowplow's tools make of it."""

import re
from typing import Any

import msgspec

from tidings.codecs.formats import Json
from tidings.errors import BadEventError

_NAMES = """
    app_id platform etl_tstamp collector_tstamp dvce_created_tstamp event event_id txn_id name_tracker v_tracker
    v_collector v_etl user_id user_ipaddress user_fingerprint domain_userid domain_sessionidx network_userid
    geo_country geo_region geo_city geo_zipcode geo_latitude geo_longitude geo_region_name ip_isp ip_organization
    ip_domain ip_netspeed page_url page_title page_referrer page_urlscheme page_urlhost page_urlport page_urlpath
    page_urlquery page_urlfragment refr_urlscheme refr_urlhost refr_urlport refr_urlpath refr_urlquery
    refr_urlfragment refr_medium refr_source refr_term mkt_medium mkt_source mkt_term mkt_content mkt_campaign
    contexts se_category se_action se_label se_property se_value unstruct_event tr_orderid tr_affiliation tr_total
    tr_tax tr_shipping tr_city tr_state tr_country ti_orderid ti_sku ti_name ti_category ti_price ti_quantity
    pp_xoffset_min pp_xoffset_max pp_yoffset_min pp_yoffset_max useragent br_name br_family br_version br_type
    br_renderengine br_lang br_features_pdf br_features_flash br_features_java br_features_director
    br_features_quicktime br_features_realplayer br_features_windowsmedia br_features_gears br_features_silverlight
    br_cookies br_colordepth br_viewwidth br_viewheight os_name os_family os_manufacturer os_timezone dvce_type
    dvce_ismobile dvce_screenwidth dvce_screenheight doc_charset doc_width doc_height tr_currency tr_total_base
    tr_tax_base tr_shipping_base ti_currency ti_price_base base_currency geo_timezone mkt_clickid mkt_network
    etl_tags dvce_sent_tstamp refr_domain_userid refr_dvce_tstamp derived_contexts domain_sessionid derived_tstamp
    event_vendor event_name event_format event_version event_fingerprint true_tstamp
"""
COLUMNS = _NAMES.split()
_SCHEMA = re.compile(r"iglu:([^/]+)/([^/]+)/[^/]+/(\d+)-")


class _Described(msgspec.Struct):
    schema: str
    data: Any


class _Event(msgspec.Struct):
    data: _Described


class _Entities(msgspec.Struct):
    data: list[_Described]


class Snowplow(Json):
    """A line gets the names of the JSON form, so that one mapping serves both. Its own columns stay texts."""

    def value(self, value: bytes) -> Any:
        if value.startswith(b"{"):
            return super().value(value)
        cells = value.decode(errors="replace").rstrip("\r\n").split("\t")
        if len(cells) < len(COLUMNS):
            raise BadEventError(f"not an enriched Snowplow event: it has {len(cells)} of {len(COLUMNS)} columns")
        event: dict[str, Any] = {
            name: f"{cell.replace(' ', 'T')}Z" if name.endswith("_tstamp") else cell
            for name, cell in zip(COLUMNS, cells, strict=False)
            if cell
        }
        try:
            if text := event.pop("unstruct_event", None):
                described = msgspec.json.decode(text, type=_Event).data
                event[_name("unstruct_event", described.schema)] = described.data
            for text in filter(None, (event.pop("contexts", None), event.pop("derived_contexts", None))):
                for entity in msgspec.json.decode(text, type=_Entities).data:
                    event.setdefault(_name("contexts", entity.schema), []).append(entity.data)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadEventError(f"not self-describing JSON: {error}") from None
        return event


def _name(prefix: str, schema: str) -> str:
    """`contexts_com_example_news_story_1` for `iglu:com.example/newsStory/jsonschema/1-0-2`."""
    if not (found := _SCHEMA.match(schema)):
        raise BadEventError(f"not the address of an Iglu schema: {schema!r:.100}")
    vendor, name, model = found.groups()
    name = re.sub("(?<=[^A-Z_])(?=[A-Z])", "_", name)
    return re.sub("[.-]", "_", f"{prefix}_{vendor}_{name}_{model}").lower()
