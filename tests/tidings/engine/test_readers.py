import math
from collections import Counter
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.engine.query import Query
from tidings.engine.settings import DAY
from tidings.events import NOT_READS, Interaction, Kind
from tidings.models import Embeddings, Model

START = 1_700_000_000.0
interactions = st.lists(
    st.builds(
        Interaction,
        user_id=st.sampled_from("uv"),
        article_id=st.sampled_from("0123456789"),
        kind=st.sampled_from(get_args(Kind)),
        at=st.integers(0, 5000).map(lambda seconds: START + seconds),
    ),
    min_size=1,
    max_size=60,
)


@given(interactions, st.randoms(), st.integers(1, 60), st.booleans())
def test_counts_equal_a_recount_in_any_order_and_batching(new_site, events, random, size, articles_come_last):
    site = new_site()
    site.now += 5000
    random.shuffle(events)
    steps = [lambda: [site.publish(str(n), n % 4, published_at=START) for n in range(10)]]
    steps.append(lambda: [site.see(*events[start : start + size]) for start in range(0, len(events), size)])
    for step in reversed(steps) if articles_come_last else steps:
        step()

    reads = {(event.user_id, event.article_id) for event in events if event.kind not in NOT_READS}
    dislikes = {(event.user_id, event.article_id) for event in events if event.kind == "dislike"}
    for user in "uv":
        counts = Counter(int(article) % 4 for reader, article in reads - dislikes if reader == user)
        assert site.reader(user).membership(0) == pytest.approx({c: math.log(n + 1) for c, n in counts.items()})
        assert len(site.reader(user).reads(0)) == sum(reader == user for reader, _ in reads)
    for article in map(str, range(10)):
        assert site.facts(article)["reads"] == sum(read == article for _, read in reads)
        assert site.facts(article)["shown"] == sum((e.article_id, e.kind) == (article, "impression") for e in events)


def test_a_new_model_recounts_membership(new_site):
    site = new_site()
    for name in "abc":
        site.publish(name, 3)
        site.see(Interaction("u", name))
    before = site.reader("u")
    embeddings = Embeddings.blank(3)
    embeddings.clusters[:] = [0, 1, 1]
    site.engine.use(Model(id="other", cluster_count=2), "abc", embeddings)

    assert site.reader("u").membership(0) == pytest.approx({0: math.log(2), 1: math.log(3)})
    site.publish("d", 1)
    assert site.engine.rank(before, site.now) == site.engine.rank(site.reader("u"), site.now)


def test_a_read_dropped_at_the_cap_does_not_come_back(new_site):
    site = new_site(max_reads=3)
    for name in "abcde":
        site.now += 10
        site.publish(name)
        site.see(Interaction("u", name))
    site.now += 10
    site.publish("a")  # dated anew by an editor
    site.publish("f")

    assert len(site.reader("u").reads(0)) == 3
    assert site.list_for("u") == ["f"]
    assert len(site.list_for("someone else")) == 6


def test_a_read_past_retention_does_not_come_back(new_site):
    site = new_site(retention_days=2)
    site.publish("a")
    site.see(Interaction("u", "a"))
    site.now += 3 * DAY
    site.publish("b")

    assert len(site.reader("u").reads(0)) == 0
    assert site.list_for("u") == ["b"]


@pytest.mark.parametrize("is_article_first", [True, False])
def test_a_read_dated_decades_ago_does_not_age_the_article(new_site, is_article_first):
    site = new_site()
    if is_article_first:
        site.publish("a")
    site.see(Interaction("broken clock", "a", at=START - 10_000 * DAY))
    site.publish("a")

    assert site.list_for("u") == ["a"]
    site.now += 10 * DAY
    assert site.list_for("broken clock") == []


def test_a_reader_past_the_cap_is_offered_just_what_they_have_not_read(new_site):
    site = new_site(max_reads=500)
    for number in range(550):
        site.publish(str(number))
    for number in range(520):
        site.now += 1
        site.see(Interaction("u", str(number)))

    assert sorted(map(int, site.list_for("u", Query(n=50)))) == list(range(520, 550))
