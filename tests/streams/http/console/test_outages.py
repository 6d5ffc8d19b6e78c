"""What the console says when a real worker, trainer, Kafka or Redis is gone."""

import os

import pytest
from playwright.sync_api import expect

from streams.services import KafkaServer, RedisServer
from tests.streams.http.console.steps import LEAD, button, go_to, rules_of, says

pytestmark = pytest.mark.faults

PATIENTLY = {"timeout": 90_000}


def test_the_banner_follows_the_worker_and_the_trainer(cli_env, serving, running, open_console):
    with serving(cli_env) as api:
        page = open_console(api.url, "stories")
        banner = page.locator("#banner")
        expect(banner).to_contain_text("No worker is running.")
        expect(banner).to_contain_text("No trainer is running.")
        with running(cli_env, "trainer"):
            with running(cli_env, "worker"):
                expect(banner).to_be_empty(**PATIENTLY)
                api.publish({"article_id": "lead", "title": LEAD})
                go_to(page, "Models")
                expect(page.get_by_text("A trainer is running, and waits")).to_be_visible()
            expect(banner.locator("summary")).to_contain_text(["No worker is running."], **PATIENTLY)
        expect(banner).to_contain_text("No trainer is running.", **PATIENTLY)
        button(page, "Hide this warning").first.click()
        expect(banner).not_to_contain_text("No trainer is running.")
        expect(banner).to_contain_text("No worker is running.")


def test_a_frozen_kafka_and_a_dead_redis(serving, running, open_console, tmp_path):
    with KafkaServer(tmp_path / "kafka") as kafka, RedisServer(tmp_path / "redis") as redis:
        env = os.environ | {"TIDINGS_KAFKA": kafka.address, "TIDINGS_REDIS": redis.url, "TIDINGS_PARTITIONS": "1"}
        with running(env, "worker") as worker, serving(env, "--backend-timeout", 1) as api:
            api.until(lambda: api.post("/v1/articles", json={"article_id": "lead", "title": LEAD}).is_success)
            page = open_console(api.url, "stories/lead")
            banner = page.locator("#banner")
            page.get_by_role("radio", name="Boost").check(**PATIENTLY)

            kafka.freeze()
            expect(banner).to_contain_text("Kafka is out of reach.")
            assert api.list_of("u") == ["lead"]
            button(page, "Boost this story").click()
            says(page, "Not confirmed yet")
            kafka.thaw()
            says(page, f"Boosted “{LEAD}”")
            assert len(rules_of(api)) == 1
            expect(banner).not_to_contain_text("Kafka is out of reach.", **PATIENTLY)

            redis.kill()
            page.goto(f"{api.url}/#overview")
            page.reload()
            expect(banner).to_contain_text("Redis is not ready.")
            expect(page.locator("#trouble")).to_contain_text("could not be brought up to date")
            expect(page.locator("main")).not_to_contain_text("No articles yet")
            redis.start()
            expect(page.locator(".headlines")).to_contain_text(LEAD, **PATIENTLY)
            expect(page.locator("#trouble")).to_be_hidden()
            worker.kill()
