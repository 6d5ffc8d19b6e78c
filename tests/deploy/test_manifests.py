"""The manifests and the monitoring files, against their schemas and against the processes that they describe."""

import contextlib
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import kubernetes_validate
import promql_parser
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

import tidings.cli  # noqa: F401 (defines every group of settings)
from streams.services import free_port
from tidings.client import Article, Client, Interaction
from tidings.settings import Settings, variable_name

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())
OBJECTS = [
    each
    for name in KUSTOMIZATION["resources"]
    for each in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())
]
PODS = {each["metadata"]["name"]: each["spec"]["template"] for each in OBJECTS if each["kind"] == "Deployment"}
CONTAINERS = {name: pod["spec"]["containers"][0] for name, pod in PODS.items()}
JOBS = {
    job["job_name"]: job for job in yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
}
TARGET_LABELS = {"job", "instance", "namespace"}
KEY = "a-key-that-only-reads-0123456789"


@pytest.mark.parametrize("version", ["1.31", "1.37"])
def test_the_manifests_fit_the_schemas_of_kubernetes(version):
    for each in OBJECTS:
        kubernetes_validate.validate(each, version, strict=True)


def test_each_selector_finds_its_pods():
    def found(labels):
        return [name for name, pod in PODS.items() if labels.items() <= pod["metadata"]["labels"].items()]

    for each in OBJECTS:
        selector, name = each["spec"]["selector"], each["metadata"]["name"]
        assert found(selector.get("matchLabels", selector)) == ["tidings-serve" if name == "tidings" else name]
    assert JOBS.keys() == PODS.keys()
    for name, job in JOBS.items():
        (selector,) = job["kubernetes_sd_configs"][0]["selectors"]
        assert found(dict(pair.split("=") for pair in selector["label"].split(","))) == [name]


def test_each_variable_is_a_setting():
    known = {variable_name(name) for group in Settings.__subclasses__() for name in group.__struct_fields__}
    shared = {literal.partition("=")[0] for literal in KUSTOMIZATION["configMapGenerator"][0]["literals"]}
    assert shared | {each["name"] for container in CONTAINERS.values() for each in container["env"]} <= known


@pytest.fixture
def pods(cli_env):
    """By job, a client of a process that has its container's arguments and variables, but a port of its own."""
    with contextlib.ExitStack() as stack:
        clients = {}
        for name, container in CONTAINERS.items():
            port = str(free_port())
            local = {str(container["ports"][0]["containerPort"]): port, "0.0.0.0": "127.0.0.1"}
            env = (
                cli_env | {each["name"]: local[each["value"]] for each in container["env"]} | {"TIDINGS_READ_KEY": KEY}
            )
            process = stack.enter_context(
                subprocess.Popen([sys.executable, "-m", "tidings", *container["args"]], env=env)
            )
            stack.callback(process.kill)
            clients[name] = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False))
            clients[name].process = process
        yield clients


def until(pods, is_so):
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        assert all(each.process.poll() is None for each in pods.values())
        with contextlib.suppress(httpx.TransportError):
            if is_so():
                return
        time.sleep(0.1)
    pytest.fail("it never happened")


def scrape(job, client):
    """The labels of each series' name. One that has no sample yet shows none, so no query may name any."""
    answer = client.get("/metrics", headers={"Authorization": f"Bearer {KEY}"} if "authorization" in JOBS[job] else {})
    series = {"up": set()}
    for family in text_string_to_metric_families(answer.raise_for_status().text):
        if not family.samples:
            series[family.name + ("_total" if family.type == "counter" else "")] = set()
        for sample in family.samples:
            series.setdefault(sample.name, set()).update(sample.labels)
    return series


def queries():
    """Each with the labels that its legend or its alert's text shows."""
    for rule in yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]:
        yield rule["expr"], re.findall(r"\$labels\.(\w+)", str(rule["annotations"]))
    for panel in json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            yield (
                target["expr"].replace("$__rate_interval", "1m"),
                re.findall(r"{{(\w+)}}", target.get("legendFormat", "")),
            )


def nodes(expression):
    yield expression
    children = [getattr(expression, name, None) for name in ("expr", "lhs", "rhs", "vector_selector")]
    for child in filter(None, [*children, *getattr(expression, "args", ())]):
        yield from nodes(child)


def check_query(query, shown, exported):
    parts, available = list(nodes(promql_parser.parse(query))), set()
    selectors = [each for each in parts if isinstance(each, promql_parser.VectorSelector)]
    assert selectors
    for selector in selectors:
        matchers = {each.name: each.value for each in selector.matchers.matchers}
        for job in matchers["job"].split("|"):
            assert selector.name in exported[job], query
            labels = exported[job][selector.name] | TARGET_LABELS
            assert matchers.keys() <= labels, query
            available |= labels
    groupings = [each.modifier for each in parts if isinstance(each, promql_parser.AggregateExpr) and each.modifier]
    assert {*shown, *(label for each in groupings for label in each.labels)} <= available, query


def test_the_probes_answer_and_every_query_names_what_is_exported(pods, kafka_settings):
    for name, client in pods.items():
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            request = CONTAINERS[name][probe]["httpGet"]
            assert request["port"] == CONTAINERS[name]["ports"][0]["name"]
            until(pods, lambda client=client, request=request: client.get(request["path"]).status_code == 200)
    with Client(kafka_settings) as client:
        client.publish(Article("a1", title="Ferry strike ends"))
        client.publish(Interaction("ada", "a1"))
    until(
        pods,
        lambda: all(
            map(scrape("tidings-worker", pods["tidings-worker"]).get, ("tidings_lists_total", "tidings_events_total"))
        ),
    )
    assert "tidings_ready 1.0" in pods["tidings-worker"].get("/metrics").text

    exported = {job: scrape(job, client) for job, client in pods.items()}
    for query, shown in queries():
        check_query(query, shown, exported)
    for wrong in ('rate(tidings_lists{job="tidings-worker"}[1m])', 'sum by (kind) (up{job="tidings-serve"})'):
        with pytest.raises(AssertionError):
            check_query(wrong, [], exported)
