import json

from tests.streams.http.test_docs import run_curl_examples


def test_the_examples_of_pages_and_readers_run(embedded):
    api = embedded()
    assert json.loads(run_curl_examples("pages.md", api)) == {"accepted": 1}
    assert "a2" in api.list_of("17", placement="front")
    api.read_as("cookie-7", "a2")
    assert [item["user_id"] for item in json.loads(run_curl_examples("readers.md", api))["items"]] == ["17"]
