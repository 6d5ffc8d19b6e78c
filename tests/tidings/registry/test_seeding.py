from tests.support.desk import small_model
from tidings.registry.decisions import list_decisions
from tidings.registry.pruning import prune_models
from tidings.registry.seeding import seed
from tidings.state.models import serving_model_id


def test_a_workers_model_is_activated_once(idle_desk):
    desk, (first, trained, other) = idle_desk, map(small_model, (4, 5, 6))
    desk.run(seed(desk.control, first))
    desk.use(trained)
    desk.run(seed(desk.control, first))
    assert desk.run(serving_model_id(desk.store)) == trained.id

    desk.run(seed(desk.control, other))
    desk.run(prune_models(desk.control, spare=0))
    desk.run(seed(desk.control, first))
    assert desk.run(serving_model_id(desk.store)) == other.id
    assert {decision.outcome for decision in desk.run(list_decisions(desk.store))} == {"activated"}
