from hypothesis import given
from hypothesis import strategies as st

from tidings.engine import identities
from tidings.engine.identities import Roster, under_accounts
from tidings.events import Interaction

T = 1_700_000_000 - 100


def identify(user_id, previous_id, at):
    return Interaction(user_id, kind="identify", previous_id=previous_id, at=T + at)


def mute(user_id, section, at):
    return Interaction(user_id, kind="preferences", mute=({"section": section},), at=T + at)


STORY = [
    Interaction("phone", "a", at=T + 1),
    Interaction("laptop", "a", "like", at=T + 2),
    Interaction("laptop", "b", at=T + 3),
    Interaction("phone", "d", "impression", at=T + 3),
    mute("ann", "replaced", 4),
    mute("ann", "sport", 5),
    mute("phone", "royals", 6),
    identify("ann", "phone", 7),
    identify("ann", "laptop", 9),
    identify("ann", "laptop", 9),
    Interaction("phone", "c", at=T + 10),
]


def played(site, events):
    for event in events:
        site.see(event) if event.article_id else site.roster.apply(event)
    return site


@given(st.permutations(STORY), st.booleans())
def test_any_order_of_arrival_gives_the_same_reader(new_site, events, is_rebuilt):
    site, expected = new_site(), played(new_site(), STORY)
    for event in expected.roster.identity("ann").events() if is_rebuilt else ():
        site.roster.apply(event, was_accepted=True)
    played(site, events)
    for user_id in ("ann", "phone", "laptop"):
        assert site.reader(user_id).records() == expected.reader("ann").records()
        assert site.roster.identity(user_id).chosen() == ([], [{"section": "royals"}, {"section": "sport"}])
        assert sorted(site.roster.ids(user_id)) == ["ann", "laptop", "phone"]
    assert (len(site.reader("ann").reads(0)), len(site.reader("ann").shown(0))) == (3, 1)


@given(st.permutations([*STORY[4:], mute("laptop", "final", 20)]))
def test_a_choice_made_after_a_merge_replaces_those_of_all_the_ids(new_site, events):
    assert played(new_site(), events).roster.identity("ann").chosen() == ([], [{"section": "final"}])


def test_two_accounts_that_share_a_browser_stay_apart_and_no_claim_makes_a_loop():
    roster = Roster()
    for pair in (("ann", "browser"), ("bob", "browser"), ("browser", "ann"), ("bob", "bob")):
        roster.apply(identify(*pair, 0))
    assert (roster.ids("browser"), roster.ids("bob")) == (["ann", "browser"], ["bob"])
    roster.apply(identify("bob", "phone", 0))
    assert "two accounts" in roster.apply(identify("bob", "ann", 0))
    assert roster.ids("ann") == ["ann", "browser"]


@given(st.permutations([identify("email", "cookie", 1), identify("ann", "email", 2)]))
def test_a_chain_of_ids_is_one_reader(events):
    roster = Roster()
    assert not any(map(roster.apply, events))
    assert roster.identity("cookie").merged == {"cookie": T + 2, "email": T + 2}


def test_a_merge_past_the_limit_is_refused_with_its_cause(monkeypatch):
    monkeypatch.setattr(identities, "MAX_IDS", 3)
    roster = Roster()
    assert [bool(roster.apply(identify("ann", name, 0))) for name in "abc"] == [False, False, True]
    assert roster.ids("c") == ["c"]
    assert not roster.apply(identify("ann", "c", 500 * 86_400))
    assert (roster.ids("c"), roster.ids("a")) == (["ann", "b", "c"], ["a"])


def test_a_log_to_learn_from_has_one_id_for_a_reader():
    assert [(each.user_id, each.article_id) for each in under_accounts(STORY)] == [("ann", name) for name in "aabdc"]
