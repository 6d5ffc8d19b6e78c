import numpy as np
from numpy.lib.recfunctions import append_fields, repack_fields

from tests.support.desk import act, article
from tidings.state.checkpoints import Checkpoint, save_checkpoint
from tidings.state.journal import Entry


def test_fields_are_found_by_name(desk):
    desk.tell(article(0), act("ada", 0), act("bob", 0), act("bob", 0, "dislike"))
    desk.stop()
    replica = desk.replica()
    counters = replica.engine.catalogue.counted()["counters"]
    others = repack_fields(counters[["reads", "first_seen", "key"]])
    others = append_fields(others, "since_removed", np.ones(len(others)), usemask=False)
    desk.run(
        save_checkpoint(desk.store, Checkpoint(replica.head, replica.clock, {}, {"counters": others}), replica.guard)
    )
    assert (desk.facts()["a0"]["reads"], desk.facts()["a0"]["dislikes"]) == (2, 0)


def test_a_journal_entrys_deltas_are_found_by_name():
    entry = Entry()
    entry.count(np.array([(7.0, 1, 42)], [("at", "<f8"), ("since_removed", "u1"), ("article", "<i8")]))
    assert entry.deltas[["article", "at", "trust"]].tolist() == [(42, 7.0, 0.0)]
