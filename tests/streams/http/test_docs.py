import json
import re
import subprocess
from pathlib import Path

DOCS = Path(__file__).resolve().parents[3] / "docs"


def blocks(page, language, api):
    text = (DOCS / page).read_text().replace("localhost:8000", f"127.0.0.1:{api.base_url.port}")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_curl_examples(page, api):
    """Returns the last answer."""
    for block in (block for block in blocks(page, "sh", api) if block.startswith("curl")):
        for command in re.split(r"^curl", block, flags=re.MULTILINE)[1:]:
            curl = f"curl --noproxy '*' --silent --fail-with-body {command}"
            answer = subprocess.run(curl, shell=True, capture_output=True, text=True, check=True).stdout
            if "accepted" in answer:
                api.call(api.stage.settle())
    return answer


def test_the_reference_names_every_endpoint_and_its_examples_run(embedded):
    api, page = embedded(), (DOCS / "http.md").read_text()
    run_curl_examples("http.md", api)
    assert [rule["action"] for rule in api.get("/v1/rules").json()["rules"]] == ["boost"]
    paths = {re.sub(r"\{\w+\}", "{id}", path) for path in api.document["paths"]}
    assert {path for path in paths if f"{path}`" not in page} == {"/console/{id}"}


def test_the_guide(embedded):
    api, site = embedded(), {}
    assert [item["article_id"] for item in json.loads(run_curl_examples("guide.md", api))["items"]] == ["a2"]
    exec(blocks("guide.md", "python", api)[0], site)
    site["tidings"].timeout = 30
    api.post("/v1/articles", json={"article_id": "unlinked", "title": "A headline with no page"})
    api.until(lambda: api.get("/v1/articles/unlinked").status_code == 200)
    ((title, link),) = site["read_next"]("18", "a2")
    assert (title, link.partition("=")[0]) == ("Ferry strike ends after nine days", "https://news.example/a1?from")
    site["read_next"]("18", "a1", came_from=link.partition("=")[2])
    api.until(lambda: api.get("/v1/models").json()["models"][0]["feedback"] == {"impressions": 1, "reads": 1})
