import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from msgspec.structs import replace

from offline.evaluation import baselines
from offline.evaluation.baselines import baseline_lists
from offline.evaluation.experiment import TooLittleDataError
from offline.evaluation.protocols.impressions import impressions
from offline.evaluation.protocols.paper import paper
from offline.evaluation.protocols.replay import replay
from offline.evaluation.protocols.sessions import sessions
from offline.evaluation.protocols.splits import time_cut, without_test_data
from offline.evaluation.settings import EvaluateSettings
from offline.evaluation.timeline import Timeline
from offline.settings import TrainSettings
from offline.training import train
from tidings.engine.settings import EngineSettings
from tidings.events import Article, Interaction, time_of
from tidings.updates import apply_update

T = 1_700_000_000
SHORT_LISTS = EvaluateSettings(own_articles=6, other_articles=40)


@pytest.fixture(scope="module")
def timeline(site):
    return Timeline(site)


def test_paper_lists_hold_the_readers_own_among_articles_that_nobody_has_read(timeline, site):
    experiment = paper(timeline, SHORT_LISTS, 0)
    reads = {(event.user_id, event.article_id) for event in site if getattr(event, "kind", "") == "click"}
    seen = {event.article_id for event in experiment.training}
    seen |= {event.article_id for event in experiment.timeline.events if isinstance(event, Interaction)}
    assert len(experiment.queries) == 60
    for query in experiment.queries:
        candidates, reader = query.request.candidates, query.request.user_id
        assert (len(set(candidates)), len(query.relevant)) == (46, 6)
        assert {article for article in candidates if (reader, article) in reads} == query.relevant
        assert not seen & set(candidates)


def test_paper_protocol_says_what_a_small_log_lacks(timeline):
    with pytest.raises(TooLittleDataError, match=r"30 of 230 takes 10 readers.*--own-articles"):
        paper(timeline, EvaluateSettings(), 0)


def test_replay_asks_before_first_reads_of_known_articles_only():
    events = [
        Article("a", "A", T),
        Article("b", "B", T),
        Interaction("ann", "a", "click", T + 1),
        Interaction("ann", "a", "click", T + 10),  # a repeat
        Interaction("bob", "b", "publish", T + 11),
        Interaction("cat", "b", "impression", T + 12),
        Interaction("dan", "b", "dislike", T + 13),
        Interaction("eve", "late", "click", T + 14),
        Article("late", "Late", T + 15),
        Interaction("ann", "b", "click", T + 16),
        Interaction("cat", "b", "like", T + 17),
    ]
    experiment = replay(Timeline(events), T + 10, 100, 0)
    assert experiment.training == events[:3]
    assert [(query.position, query.relevant) for query in experiment.queries] == [(9, {"b"}), (10, {"b"})]
    assert experiment.slices["cold articles"].tolist() == [True, False]
    assert experiment.slices["new readers"].tolist() == [False, True]


def test_impressions_are_asked_before_any_event_of_their_list():
    def event(article, kind, at, request_id):
        return Interaction("ann", article, kind, T + at, request_id)

    events = [
        event("a", "impression", 1, "begun before the cut"),
        event("b", "impression", 11, "begun before the cut"),
        event("c", "impression", 11, "begun before the cut"),
        event("b", "click", 11, "begun before the cut"),
        event("d", "click", 12, "click first"),
        event("d", "impression", 13, "click first"),
        event("e", "impression", 13, "click first"),
        event("f", "impression", 14, "all read"),
        event("f", "click", 15, "all read"),
        event("g", "impression", 16, "none read"),
    ]
    (query,) = impressions(Timeline(events), T + 10, 100, 0).queries
    assert (query.position, query.relevant, sorted(query.request.candidates)) == (4, {"d"}, ["d", "e"])


def test_tuning_data_holds_nothing_that_a_protocol_tests(timeline):
    kept = without_test_data(timeline)
    asked = {article for query in paper(timeline, SHORT_LISTS, 7).queries for article in query.relevant}
    assert len(kept) > len(timeline.events) / 4
    assert max(map(time_of, kept)) < time_cut(timeline)
    assert not asked & {event.article_id for event in kept}


def test_reads_without_times_cannot_be_cut_but_can_be_tuned_on(site):
    timeline = Timeline([replace(event, at=T + 10**6) if isinstance(event, Interaction) else event for event in site])
    with pytest.raises(TooLittleDataError, match="not spread over time"):
        time_cut(timeline)
    assert any(isinstance(event, Interaction) for event in without_test_data(timeline))


@pytest.mark.parametrize("seed", range(3))
def test_baselines_agree_with_a_plain_recount(seed, monkeypatch):
    monkeypatch.setattr(baselines, "_POOL_SIZE", 25)  # so that the pool is pruned
    rng, events, published = random.Random(seed), [], 0
    for at in range(T, T + 60 * 1500, 60):
        if published < 30 or rng.random() < 0.2:
            expires_at = at + 3000 if rng.random() < 0.05 else None
            events.append(Article(str(published := published + 1), "Title", at, expires_at=expires_at))
        elif rng.random() < 0.01:
            events.append(Article(str(rng.randint(1, published)), withdrawn=True))
        else:
            kind = rng.choice(["click"] * 6 + ["impression", "dislike"])
            events.append(Interaction(str(rng.randrange(150)), str(rng.randint(1, published)), kind, at))
    experiment = replay(Timeline(events), T + 60 * 900, 60, seed)
    lists = baseline_lists(experiment, seed)

    for number, query in enumerate(experiment.queries):
        articles, seen, reads, trending, follows = {}, defaultdict(set), defaultdict(list), Counter(), Counter()
        for event in events[: query.position]:
            if isinstance(event, Article):
                articles[event.article_id] = apply_update(articles.get(event.article_id), event)
            elif event.kind != "impression" and event.article_id not in seen[event.user_id]:
                seen[event.user_id].add(event.article_id)
                if event.kind == "click":
                    trending[event.article_id] += 2 ** ((event.at - query.request.at) / 3600)
                    follows[*reads[event.user_id][-1:], event.article_id] += 1
                    reads[event.user_id].append(event.article_id)
        reader, now = query.request.user_id, query.request.at
        offered = [
            article_id
            for article_id, article in articles.items()
            if article_id not in seen[reader] and not article.withdrawn and (article.expires_at or np.inf) > now
        ]
        votes = {article: follows[*reads[reader][-1:], article] * bool(reads[reader]) for article in offered}
        assert lists["latest"][number] == offered[::-1][:10]
        assert lists["trending 1 h"][number] == sorted(offered, key=trending.__getitem__, reverse=True)[:10]
        assert lists["read next"][number] == sorted(offered, key=lambda one: (-votes[one], -trending[one]))[:10]


def test_each_weighting_answers_the_same_requests(timeline, site):
    cut, settings = time_cut(timeline), EngineSettings()
    unlabelled = [replace(event, section=None) if isinstance(event, Article) else event for event in site]
    trained = train(Timeline(unlabelled).before(cut), TrainSettings(encoder="ngrams", cluster_count=4))
    test = replay(Timeline(unlabelled), cut, 300, seed=0)
    ndcg = test.quality_by_weighting(trained, settings, ["learned", "trending"])
    assert ndcg["learned"].tolist() == test.quality(trained, settings).tolist()
    assert ndcg["learned"].mean() > ndcg["trending"].mean()


def test_a_session_asks_for_the_next_read_among_those_just_read():
    reads = [Interaction(f"u{number}", f"a{number}", at=T + number) for number in range(60)]
    visit = [Interaction("ada", "a0", at=T + 100), Interaction("ada", "a1", at=T + 130)]
    later = Interaction("ada", "a2", at=T + 2000)
    (query,) = sessions(Timeline([*reads, *visit, later]), T + 90, 10, seed=0).queries
    assert (query.position, query.relevant, len(set(query.request.candidates))) == (61, {"a1"}, 51)
    assert "a0" not in query.request.candidates
    from_list = [Interaction("ada", "a1", kind, T + 130, "r") for kind in ("impression", "click")]
    (query,) = sessions(Timeline([*reads, visit[0], *from_list]), T + 90, 10, seed=0).queries
    assert query.position == 61


def test_a_list_from_before_a_visits_first_read_is_no_step_of_that_visit():
    reads = [Interaction(f"u{number}", f"a{number}", at=T + number) for number in range(60)]
    last_visit = Interaction("ada", "a0", at=T - 5000)
    shown = [Interaction("ada", name, "impression", T + 100, "r") for name in ("a1", "a2")]
    clicks = [Interaction("ada", name, "click", T + 130, "r") for name in ("a1", "a2")]
    with pytest.raises(TooLittleDataError):
        sessions(Timeline([last_visit, *reads, *shown, *clicks]), T + 90, 10, seed=0)


def test_a_click_from_a_list_is_asked_for_before_that_list():
    shown = [Interaction("ada", name, "impression", T + 10, "r") for name in "ab"]
    events = [Article("a", "A", T), Article("b", "B", T), *shown, Interaction("ada", "b", "click", T + 20, "r")]
    (query,) = replay(Timeline(events), T, 10, seed=0).queries
    assert (query.position, query.request.at) == (2, T + 10)
