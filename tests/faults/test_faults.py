"""Nothing is lost or counted twice, every last list arrives, and progress resumes by itself: see FaultRig.check."""

import signal

import pytest

from tests.faults import faults
from tidings.brokers.broker import INPUTS
from tidings.brokers.settings import Topic

pytestmark = pytest.mark.faults


def test_one_of_each_in_turn(rig):
    rig.begin(seed=1)
    faults.redis_restarted(rig)
    faults.redis_full(rig)
    faults.bad_flood(rig, 1000)
    faults.kill_during_swap(rig)
    faults.redis_rolled_back(rig)
    faults.freeze_worker(rig)
    faults.redis_emptied(rig)
    faults.topics_recreated(rig)
    faults.kafka_down(rig, 0)
    rig.check()


@pytest.mark.parametrize("seed", range(5))
def test_fifty_kills_ten_at_a_time(rig, seed):
    """Without pushes, no later list can hide a lost one."""
    rig.begin(seed, **({"is_keyed": True, "push_rate": 0} if seed % 2 else {}))
    for count in (2, 1, 2, 2, 1, 2):
        faults.kill_workers(rig, count)
    rig.check()


@pytest.mark.parametrize("is_keyed", [True, False])
def test_a_worker_frozen_past_its_session(rig, is_keyed):
    rig.begin(seed=2, is_keyed=is_keyed)
    faults.freeze_worker(rig)
    faults.freeze_worker(rig)
    rig.check()


def test_workers_join_and_leave(rig):
    rig.begin(seed=3, workers=3)
    for _ in range(3):
        faults.join_and_leave(rig)
    rig.check()


def test_kafka_down_for_a_minute(rig):
    rig.begin(seed=4)
    faults.kafka_down(rig, 60)
    rig.check()


@pytest.mark.parametrize(
    "fault", [faults.redis_restarted, faults.redis_rolled_back, faults.redis_emptied, faults.redis_full]
)
def test_redis(rig, fault):
    rig.begin(seed=5)
    fault(rig)
    rig.wait(2)
    fault(rig)
    rig.check()


def test_a_rebuild_does_not_flood_the_lists(rig):
    rig.begin(seed=6)
    rig.wait(5)
    rig.stop_traffic()
    rig.wait(3)
    before = rig.all_lists()
    faults.ask_redis(rig, "FLUSHALL")
    rig.until(rig.is_drained)
    rig.wait(4)
    assert max(len(lists) - len(before[user_id]) for user_id, lists in rig.all_lists().items()) <= 1
    rig.check()


@pytest.mark.parametrize("topics", [tuple(Topic), INPUTS], ids=["all", "inputs"])
def test_topics_deleted_and_created_again(rig, topics):
    rig.begin(seed=7)
    faults.topics_recreated(rig, topics)
    faults.topics_recreated(rig, topics)
    rig.check()


def test_a_flood_of_bad_records(rig):
    rig.begin(seed=8)
    faults.bad_flood(rig, 50_000)
    rig.check()


def test_a_kill_during_a_swap(rig):
    rig.begin(seed=9)
    faults.kill_during_swap(rig)
    rig.check()


def test_sigterm_ends_workers_that_are_waiting_for_kafka(rig):
    rig.begin(seed=10)
    rig.meanwhile(rig.kafka.kill)
    rig.end_worker(rig.workers[0], signal.SIGTERM)  # in mid-batch
    rig.until(lambda: "waiting" in rig.workers[0].log.read_text())
    rig.end_worker(rig.workers[0], signal.SIGTERM)
    rig.meanwhile(rig.kafka.start)
    rig.add_worker()
    rig.check()
