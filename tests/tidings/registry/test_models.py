import contextlib
import dataclasses
import json
import time

import numpy as np
import pytest
from click.testing import CliRunner

from offline.retraining.attempt import carry_out
from tidings.cli import main
from tidings.errors import TidingsError
from tidings.registry import decisions, pruning, swap
from tidings.registry.decisions import keep_decision, list_decisions
from tidings.registry.models import load_model, publish_model
from tidings.registry.pruning import prune_models
from tidings.registry.swap import activate, finish_swap, roll_back
from tidings.state import layout, models
from tidings.state.decisions import DEMOTIONS, Decision
from tidings.state.embeddings import drop_embeddings
from tidings.state.models import UnknownModelError, list_models, serving_model_id
from tidings.stores.store import get_all

MOST_WRITES = 25  # in a publication, an activation and a pruning together


class KilledError(BaseException):
    pass


@pytest.fixture(autouse=True)
def no_notice(monkeypatch):
    monkeypatch.setattr(swap, "NOTICE_SECONDS", 0)


@pytest.fixture
def variants(pair_models):
    model = pair_models[0]
    return [dataclasses.replace(model, keywords=[[word]] * model.cluster_count).identified() for word in "abcdefg"]


@pytest.fixture
def stocked(memory_site, newsroom):
    """With 300 articles in the store."""
    memory_site.run(memory_site.stock(newsroom.events(300)))
    return memory_site


def serve(site, *chosen):
    for model in chosen:
        site.run(publish_model(site.control, model))
        site.run(activate(site.control, model))


def published(site):
    return [manifest.id for manifest in site.run(list_models(site.store))]


def embedded(site, model):
    return site.run(site.store.count(layout.EMBEDDINGS + model.id))


def kill_after(site, monkeypatch, writes):
    """The process dies after so many control records and commits to the store."""
    send, commit, left = site.broker.send, site.store.commit, iter(range(writes))

    def spend():
        if next(left, None) is None:
            raise KilledError

    async def dying_send(topic, keys, values):
        for key, value in zip(keys, values, strict=True):
            spend()
            await send(topic, [key], [value])

    async def dying_commit(change):
        if "leases" not in change.write and (change.write or change.drop):  # or the test would wait for one to lapse
            spend()
        return await commit(change)

    monkeypatch.setattr(site.broker, "send", dying_send)
    monkeypatch.setattr(site.store, "commit", dying_commit)


@pytest.mark.parametrize("writes", range(MOST_WRITES + 1))
def test_a_kill_at_any_write_leaves_whole_models_and_nothing_for_ever(stocked, variants, monkeypatch, writes):
    site, (*earlier, new) = stocked, variants[:4]
    monkeypatch.setattr(models, "_PART_BYTES", len(new.to_bytes()) // 2 + 100)
    serve(site, *earlier[:2])
    site.run(publish_model(site.control, earlier[2]))

    async def publish_activate_and_prune():
        await publish_model(site.control, new)
        await activate(site.control, new)
        await prune_models(site.control, spare=0)

    with monkeypatch.context() as dying:
        kill_after(site, dying, writes)
        with contextlib.suppress(KilledError) if writes < MOST_WRITES else contextlib.nullcontext():
            site.run(publish_activate_and_prune())
    site.run(site.control.sync())
    assert [site.run(load_model(site.store, name)).id for name in published(site)] == published(site)
    site.run(finish_swap(site.store))

    monkeypatch.setattr(pruning, "ABANDONED_SECONDS", 0)
    site.run(prune_models(site.control, spare=0))
    kept = published(site)
    assert kept in ([earlier[0].id, earlier[1].id], [earlier[1].id, new.id])
    for table in (layout.MODELS, layout.MODEL_PARTS):
        assert {name.decode().partition("/")[0] for name in site.run(get_all(site.store, table))} == set(kept)
    assert {model.id: count for model in variants if (count := embedded(site, model))} == {kept[-1]: 300}


def test_pruning_leaves_a_model_that_is_still_on_its_way(memory_site, variants, monkeypatch):
    memory_site.run(memory_site.control.sync())
    with monkeypatch.context() as dying:
        kill_after(memory_site, dying, 2)
        with pytest.raises(KilledError):
            memory_site.run(publish_model(memory_site.control, variants[0]))
    assert memory_site.run(prune_models(memory_site.control, spare=0)) == []
    assert (published(memory_site), memory_site.run(memory_site.store.count(layout.MODEL_PARTS))) == ([], 1)


def test_pruning_keeps_the_serving_model_the_one_before_and_the_newest_spares(stocked, variants):
    serve(stocked, *variants[:3])
    for model in variants[3:]:
        stocked.run(publish_model(stocked.control, model))
    stocked.run(prune_models(stocked.control, spare=2))
    assert published(stocked) == [variants[at].id for at in (1, 2, 5, 6)]
    assert stocked.run(roll_back(stocked.control)).model == variants[1].id
    with pytest.raises(TidingsError, match="no earlier model"):
        stocked.run(roll_back(stocked.control))
    with pytest.raises(UnknownModelError):
        stocked.run(activate(stocked.control, variants[0]))
    assert embedded(stocked, variants[0]) == 0


def test_a_model_that_cannot_serve_is_refused_before_it_is_wanted(memory_site, variants):
    serve(memory_site, variants[0])
    broken = variants[1].with_ranker({"weights": np.zeros((2, 3, 32))}, ["age", "reads", "from the future"])
    with pytest.raises(TidingsError, match="from the future"):
        serve(memory_site, broken)
    assert memory_site.run(models.Wanted.read(memory_site.store)).latest == variants[0].id


def test_rollbacks_walk_back_through_the_activations(memory_site, variants):
    first, second, third = variants[:3]
    serve(memory_site, first, second, third, first, first)
    assert [memory_site.run(roll_back(memory_site.control)).model for _ in range(2)] == [third.id, second.id]
    outcomes = [decision.outcome for decision in memory_site.run(list_decisions(memory_site.store))]
    assert outcomes == ["activated"] * 3 + ["rolled back"] * 3


def test_a_swap_starts_again_if_its_embeddings_are_pruned_under_it(stocked, variants, monkeypatch):
    old, new = variants[:2]
    serve(stocked, old)
    stocked.run(publish_model(stocked.control, new))
    want = swap._want

    async def prune_and_want(*arguments):
        await drop_embeddings(stocked.store, [old.id, new.id])
        assert await stocked.store.count(layout.EMBEDDINGS + new.id) == 0
        await want(*arguments)

    monkeypatch.setattr(swap, "_want", prune_and_want)
    stocked.run(activate(stocked.control, new))
    assert (embedded(stocked, old), embedded(stocked, new)) == (0, 300)


def test_a_trainer_gives_way_to_an_operator(memory_site, variants):
    site, (first, second, third) = memory_site, variants[:3]

    def promote(candidate, over):
        return site.run(carry_out(site.control, candidate, Decision("promoted", "", candidate.id, over.id)))

    serve(site, first, second)
    site.run(roll_back(site.control))
    assert "activated during training" in promote(third, over=second).reason
    assert "rolled this very model back" in promote(second, over=first).reason
    assert promote(first, over=first).outcome == "declined"
    assert site.run(serving_model_id(site.store)) == first.id
    assert promote(third, over=first).outcome == "promoted"
    assert site.run(serving_model_id(site.store)) == third.id


def test_only_the_latest_decisions_are_kept(memory_site, monkeypatch):
    monkeypatch.setattr(decisions, "KEPT_DECISIONS", 3)
    for number in range(5):
        memory_site.run(keep_decision(memory_site.control, Decision("failed", str(number), at=time.time() + number)))
    assert [each.reason for each in memory_site.run(list_decisions(memory_site.store))] == ["2", "3", "4"]


def test_the_commands(cli_env, variants, tmp_path):
    def models_command(*arguments, status=0):
        result = CliRunner(env=cli_env).invoke(main, ["models", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    first, second, third = variants[:3]
    assert "No model is published" in models_command("list")
    assert "no earlier model" in models_command("rollback", status=1)
    assert "there is no model in" in models_command("publish", tmp_path, status=1)
    for model in (first, second, third):
        model.save(tmp_path / model.id)
        models_command("publish", tmp_path / model.id, *["--activate"] * (model is first))
    for unknown in ("nothing", f"{first.id}/inventory", "\udcff"):
        assert "there is no published model" in models_command("activate", unknown, status=1)
    assert f"Model {second.id} is serving" in models_command("activate", second.id)
    assert [line.split()[:2] for line in models_command("list").splitlines()[1:3]] == [
        [first.id, "rollback"],
        [second.id, "serving"],
    ]
    assert models_command("prune", "--spare-models", 0) == f"Deleted {third.id}.\n"
    models_command("rollback")
    listed = json.loads(models_command("list", "--json"))
    assert (listed["serving"], listed["rollback"], len(listed["models"])) == (first.id, None, 2)
    assert listed["decisions"][-1]["outcome"] == "rolled back"


def test_overruling_a_demotion_is_one_decision_whichever_model_is_active(stocked, variants):
    first, second = variants[:2]
    serve(stocked, first, second)
    stocked.run(stocked.control.write(DEMOTIONS.records({first.id: "trending", second.id: "trending"})))
    for model in second, first:
        stocked.run(activate(stocked.control, model))
    made = [(each.outcome, "overruled" in each.reason) for each in stocked.run(list_decisions(stocked.store))]
    assert made[2:] == [("activated", True), ("rolled back", True)]
    assert not stocked.run(DEMOTIONS.all(stocked.store))
