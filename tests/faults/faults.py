"""Each fault strikes a running rig, ends, and expects progress."""

import signal

import redis

from tests.support.desk import small_model
from tidings.brokers.broker import INPUTS
from tidings.brokers.kafka.broker import SESSION_SECONDS
from tidings.brokers.kafka.topics import admin_client
from tidings.brokers.settings import Topic
from tidings.registry.models import publish_model
from tidings.state.models import Wanted, serving_model_id


def ask_redis(rig, *command):
    with redis.Redis.from_url(rig.redis.url) as client:
        return client.execute_command(*command)


def kill_workers(rig, count=1):
    rig.await_workers()
    for worker in rig.rng.sample(rig.workers, count):
        rig.wait(rig.rng.uniform(0.1, 0.9))
        rig.end_worker(worker)
        rig.add_worker()
    rig.expect_progress("kill -9")


def freeze_worker(rig):
    rig.await_workers()
    worker = rig.rng.choice(rig.workers)
    rig.wait(0.5 + rig.rng.random())
    worker.send_signal(signal.SIGSTOP)
    rig.expect_progress("worker frozen")
    rig.wait(max(0, SESSION_SECONDS + 1 - rig.resumed["worker frozen"][-1][0]))
    claims = worker.log.read_text().count('"ready"')
    worker.send_signal(signal.SIGCONT)
    rig.until(lambda: worker.log.read_text().count('"ready"') > claims)
    rig.expect_progress("worker resumed")


def join_and_leave(rig):
    rig.add_worker()
    rig.await_workers()
    rig.expect_progress("worker joined")
    rig.end_worker(rig.workers[0], signal.SIGTERM)
    rig.expect_progress("worker left")


def kafka_down(rig, seconds):
    rig.meanwhile(rig.kafka.kill)
    rig.wait(seconds)
    rig.meanwhile(rig.kafka.start)
    rig.expect_progress("Kafka down")


def redis_restarted(rig):
    rig.redis.kill()
    rig.wait(1)
    rig.meanwhile(rig.redis.start)
    rig.expect_progress("Redis restarted")


def redis_rolled_back(rig):
    ask_redis(rig, "SAVE")
    rig.wait(1)
    rig.expect_progress("no fault")
    rig.redis.kill()
    rig.redis.config["appendonly"] = "no"
    rig.meanwhile(rig.redis.start)
    rig.expect_progress("Redis rolled back")


def redis_emptied(rig):
    ask_redis(rig, "FLUSHALL")
    rig.expect_progress("Redis emptied")


def redis_full(rig):
    ask_redis(rig, "CONFIG", "SET", "maxmemory", 1)
    rig.until(lambda: any("out of memory" in worker.log.read_text() for worker in rig.workers))
    rig.wait(1)
    assert rig.facts()  # it can still be read
    ask_redis(rig, "CONFIG", "SET", "maxmemory", 0)
    rig.expect_progress("Redis out of memory")


def topics_recreated(rig, topics=tuple(Topic)):
    """The producers pause for it: what Kafka deletes unread is lost to everyone."""
    rig.stop_traffic()
    rig.wait(1)
    rig.keep_before_deletion(topics)
    with admin_client(rig.settings) as admin:
        admin.delete_topics([rig.settings.topic(topic) for topic in topics])
    rig.run(rig.broker.close())
    rig.run(rig.broker.create_topics())
    rig.start_traffic()
    rig.wait(0.5)
    rig.expect_progress("topics recreated")


def bad_flood(rig, count):
    for topic in INPUTS:
        values = [f"bad {topic} {number} ".encode() + rig.rng.randbytes(20) for number in range(count)]
        rig.send_raw(topic, values, [rig.rng.randbytes(4) for _ in values])
    rig.expect_progress("flood of bad records")


def kill_during_swap(rig):
    """The process that is swapping dies after its decision and before the switch, and a worker with it."""
    rig.model = small_model(rig.model.cluster_count + 1)
    rig.run(publish_model(rig.control, rig.model))
    swapper = rig.spawn("models", "activate", rig.model.id)
    while rig.run(Wanted.read(rig.store)).latest != rig.model.id:
        assert swapper.poll() is None, swapper.log.read_text()
        rig.wait(0.01)
    swapper.kill()
    rig.end_worker(rig.rng.choice(rig.workers))
    rig.add_worker()
    rig.expect_progress("kill during a swap")
    rig.until(lambda: rig.run(serving_model_id(rig.store)) == rig.model.id, 15)
