import re
import time

import jsonschema
import pytest

from streams.http.server import bind
from streams.http.settings import ServerSettings
from tidings.errors import TidingsError

KEYS = {"read": "r-secret", "write": "w-secret", "editor": "e-secret", "admin": "a-secret"}
OPEN = {"/", "/console/{name}", "/healthz", "/readyz", "/openapi.json", "/tidings.js"}
FOR_PUBLIC_KEY = {f"/v1/browser/{name}" for name in ("visitor", "lists", "events")}
FOR_READ_KEY = {"/v1/recommendations", "/v1/page", "/v1/rank", "/v1/trending", "/metrics"}
FOR_READ_KEY |= {"/v1/articles/{article_id}", "/v1/articles/{article_id}/similar"}
FOR_READ_KEY |= {f"/v1/users/{{user_id}}/{name}" for name in ("recommendations", "interests", "preferences")}
FOR_WRITE_KEY = {"/v1/articles", "/v1/interactions", "/v1/users/{user_id}/merge", "/v1/users/{user_id}/preferences"}
FOR_EDITOR_KEY = {
    "/v1/articles",
    "/v1/articles/{article_id}",
    "/v1/rules",
    "/v1/rules/{rule_id}",
    "/v1/changes",
    "/v1/ignored-fields",
}
FOR_EDITOR_KEY |= {"/v1/placements", "/v1/placements/{name}", "/v1/report", "/v1/report.csv"}
FOR_EDITOR_KEY |= {"/v1/standing", "/v1/vocabulary", "/v1/preview", "/v1/site", "/v1/health"}
FOR_EDITOR_KEY |= {"/v1/experiments", "/v1/experiments/{name}", "/v1/experiments/{name}/stop"}


def statuses(api, headers):
    return [
        (path, api.request(method, re.sub(r"\{\w+\}", "x", path), headers=headers).status_code)
        for path, operations in api.document["paths"].items()
        for method in operations
    ]


def let_in(api, headers):
    return {path for path, status in statuses(api, headers) if status not in (401, 403)}


def test_each_key_opens_its_own_endpoints(embedded):
    api = embedded(**{f"{role}_key": key for role, key in KEYS.items()})
    everything = set(api.document["paths"]) - FOR_PUBLIC_KEY
    assert let_in(api, {}) == let_in(api, {"authorization": "Bearer r-secre"}) == OPEN
    assert let_in(api, {"authorization": "Bearer r-secret"}) == OPEN | FOR_READ_KEY
    assert let_in(api, {"x-api-key": "e-secret"}) == OPEN | FOR_EDITOR_KEY
    assert let_in(api, {"x-api-key": "w-secret"}) == OPEN | FOR_WRITE_KEY
    assert let_in(api, {"authorization": "bearer a-secret", "host": "recommender.example"}) == everything
    assert api.get("/v1/trending").headers["www-authenticate"] == "Bearer"


def test_a_role_without_a_key_is_closed(embedded):
    api = embedded(write_key="w-secret")
    for headers in ({}, {"x-api-key": ""}, {"authorization": "Bearer"}):
        assert let_in(api, headers) == OPEN


def test_without_keys_other_sites_are_refused(embedded):
    api = embedded()
    for host in ("news.example", "localhost.news.example", "127.0.0.1.news.example:8000"):
        assert let_in(api, {"host": host}) == set()
    assert let_in(api, {"x-forwarded-for": "192.0.2.1"}) == set()
    for origin in ("https://news.example", "null", "http://127.0.0.1:1"):
        assert let_in(api, {"origin": origin}) == OPEN
    assert let_in(api, {"sec-fetch-site": "cross-site"}) == let_in(api, {"sec-fetch-site": "same-site"}) == OPEN
    for headers in ({"origin": api.url, "sec-fetch-site": "same-origin"}, {"host": "localhost:9"}, {"host": "[::1]"}):
        assert let_in(api, headers) == set(api.document["paths"]) - FOR_PUBLIC_KEY


def test_an_open_address_needs_a_key():
    with pytest.raises(TidingsError, match="TIDINGS_READ_KEY"):
        bind(ServerSettings(host="0.0.0.0", port=0))


def test_a_port_in_use_is_a_one_line_error(site, running):
    with running(site.env, "serve", "--port", site.base_url.port) as process:
        assert process.wait(60) == 1
    assert re.fullmatch(r"Error: cannot listen on .*; change --port\n", process.log.read_text())


def test_keys_stay_out_of_reprs_and_errors():
    assert "secret" not in repr(ServerSettings(admin_key="secret"))
    with pytest.raises(TidingsError, match="read_key") as refusal:
        ServerSettings.load(read_key="my secret")
    assert "secret" not in str(refusal.value)


def test_the_openapi_schemas_are_valid_and_their_references_resolve(site):
    schemas = site.document["components"]["schemas"]
    for schema in schemas.values():
        jsonschema.Draft202012Validator.check_schema(schema)
    assert set(re.findall(r"#/components/schemas/([^']+)", str(site.document))) == set(schemas)
    n, _, section, *_ = site.document["paths"]["/v1/trending"]["get"]["parameters"]
    assert (n["schema"], section["schema"]["type"]) == ({"type": "integer", "minimum": 1, "maximum": 1000}, "array")


def test_only_the_admin_key_can_look_up_a_hidden_article(embedded):
    api = embedded(**{f"{role}_key": key for role, key in KEYS.items()})
    api.headers["x-api-key"] = KEYS["admin"]
    api.publish({"article_id": "budget", "title": "Taxes to rise", "published_at": time.time() + 9999})
    api.headers["x-api-key"] = KEYS["read"]
    for path in ("/v1/articles/{}", "/v1/articles/{}/similar"):
        hidden, unknown = api.get(path.format("budget")), api.get(path.format("unknown"))
        assert (hidden.status_code, hidden.json()) == (404, unknown.json())
    assert api.post("/v1/rank", json={"candidates": ["budget"], "details": True}).json()["items"] == []
